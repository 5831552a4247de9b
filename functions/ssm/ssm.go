// Package ssm turns Secrets that name parameters into SealedSecrets.
package ssm

import (
	"context"
	"slices"
	"sync"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/secret/seal"
)

// New returns the function.
func New(cfg *config.Config) krm.Function {
	return krm.Function{Name: "ssm", Kinds: krm.Kinds{{
		GroupKind: krm.SecretKind,
		Children:  []string{seal.SealedKind.Kind},
		Annotations: []string{
			api.SealAnnotation, api.RollAnnotation, api.EntriesFromAnnotation, api.DirectoryKeysAnnotation,
			api.LiteralHashAnnotation,
		},
		OtherAnnotations: map[string][]string{
			api.IgnoreReferencesAnnotation: {krm.AnyKind},
			api.OnionAddressAnnotation:     {krm.SecretKind.Kind, seal.SealedKind.Kind},
			api.SealedForAnnotation:        {seal.SealedKind.Kind},
			api.KeyFingerprintAnnotation:   {seal.SealedKind.Kind},
			api.RegionAnnotation:           {seal.SealedKind.Kind},
			api.SourceHashAnnotation:       {seal.SealedKind.Kind},
		},
		// The ciphertext, and the scope that it opens in.
		Protected: [][]string{
			{"metadata", "annotations", seal.NamespaceWide.Annotation()},
			{"metadata", "annotations", seal.ClusterWide.Annotation()},
			{"spec", "encryptedData"},
		},
		Expand: func(ctx context.Context, shared *krm.Run, parents []*krm.Object) []krm.Family {
			r := run{Run: shared, cfg: cfg, reader: seal.NewReader(cfg), settings: readSettings(cfg, shared.Findings)}
			r.locking = locking{readLock(cfg, shared.Findings), cfg.SSM.Region}
			r.users, r.keyFingerprint = sync.OnceValue(r.findUsers), sync.OnceValue(r.readKeyFingerprint)
			return r.expand(ctx, parents)
		},
	}}}
}

// run is one pass over the input.
type run struct {
	*krm.Run

	cfg      *config.Config
	reader   seal.Reader
	settings settings
	// seals says that the input has a Secret to seal, so that the run needs the certificate and the seed.
	seals   bool
	locking locking

	// seedName has the seed's version, and tells it from any other.
	seedName string
	// These do their work once, and only for a review.
	users          func() map[krm.ID][]krm.ID
	keyFingerprint func() string
}

func (r *run) expand(ctx context.Context, parents []*krm.Object) (families []krm.Family) {
	r.checkPlainSecretsSetting()
	sources := parallel.Map(parents, r.readSource)
	sources = append(sources, parallel.Map(r.Index.OfKind(krm.ConfigMapKind), r.readConfigMap)...)
	sources = slices.DeleteFunc(sources, func(s *source) bool { return s == nil })
	parallel.Map(r.Index.Objects(), r.checkStrayReferences)
	r.checkRenamed(sources)
	r.seals = slices.ContainsFunc(sources, (*source).isSecret)
	r.checkLock(sources)
	sources = slices.DeleteFunc(sources, (*source).failed)
	r.addSeedFact()
	pods := r.newFollower()
	pods.findReaders(sources)
	switch {
	case len(sources) == 0 && !r.seals:
	case r.Mode == krm.Preview:
		r.preview(sources)
	case r.Mode == krm.Describe:
		r.checkWithoutValues(sources)
		for _, s := range sources {
			r.describe(s)
		}
	case r.cfg.SSM.Offline:
		r.keepSealed(sources)
	default:
		r.fetchAndSeal(ctx, sources)
	}
	sources = slices.DeleteFunc(sources, (*source).failed)
	r.writeConfigMaps(sources)
	r.writeLiteralHashes(sources)
	r.Edits = append(r.Edits, pods.follow)
	for _, s := range sources {
		family := krm.Family{Parent: s.object, Aliases: s.aliases()}
		family.Facts = func([]krm.Child) []krm.Fact { return r.facts(s) }
		if s.isSecret() {
			family.Children, family.LocalConfig = []krm.Child{s.sealed}, true
		}
		if s.rolled != nil {
			family.Children = append(family.Children, s.rolled)
		}
		families = append(families, family)
	}
	return families
}
