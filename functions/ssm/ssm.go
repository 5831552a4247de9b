// Package ssm turns Secrets that name parameters into SealedSecrets.
package ssm

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/store/awsstore"
	"github.com/precast-krm/precast/internal/store/lock"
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
			return newRun(cfg, shared).expand(ctx, parents)
		},
	}}}
}

// run is one pass over the input.
type run struct {
	*krm.Run

	cfg    *config.Config
	reader seal.Reader
	scope  seal.Scope
	aws    awsstore.AWS
	// lock, seed and limits are nil unless they are set.
	lock   *lock.Lock
	seed   *asker
	limits map[store.Service]*allowList
	// appNamespace is empty if the app has none, and then the limits allow nothing without anyNamespace.
	appNamespace string
	// plain is nil unless a ConfigMap may have some parameters in the clear.
	plain *allowList
	// allow has the repository's own list for each service, or nil.
	allow map[store.Service]*allowList

	// seals says that the input has a Secret to seal, so that the run needs the certificate and the seed.
	seals bool
	// earlierCopies has the rolled copies that this run replaces, by their Secret, and ownNames has
	// the Secret's name by that of each. Under kpt, the input's pods use those copies.
	earlierCopies map[krm.ID][]*krm.Object
	ownNames      map[string]string

	// seedName has the seed's version, and tells it from any other.
	seedName string
	// These do their work once, and only if it is needed.
	users          func() map[krm.ID][]*krm.Object
	keyFingerprint func() string
}

func newRun(cfg *config.Config, shared *krm.Run) *run {
	r := &run{Run: shared, cfg: cfg, reader: seal.NewReader(cfg)}
	r.readSettings()
	r.users = sync.OnceValue(r.findUsers)
	r.keyFingerprint = sync.OnceValue(func() string {
		fingerprint, _ := seal.KeyFingerprint(cfg) // a review needs no certificate
		return fingerprint
	})
	r.findEarlierCopies()
	return r
}

func (r *run) expand(ctx context.Context, parents []*krm.Object) (families []krm.Family) {
	sources := parallel.Map(parents, r.readSecret)
	sources = append(sources, parallel.Map(r.Index.OfKind(krm.ConfigMapKind), r.readConfigMap)...)
	sources = slices.DeleteFunc(sources, func(s *source) bool { return s == nil })
	parallel.Each(parallel.Cores(), r.Index.Objects(), r.checkStrayReferences)
	r.checkRenamed(sources)
	r.seals = slices.ContainsFunc(sources, (*source).isSecret)
	sources = slices.DeleteFunc(sources, (*source).failed)
	r.checkLock(sources)
	r.addSeedFact()
	r.findReaders(sources)
	switch {
	case len(sources) == 0 && !r.seals:
	case r.Mode == krm.Preview:
		r.preview(sources)
	case r.Mode == krm.Describe:
		r.describe(sources)
	case r.cfg.SSM.Offline:
		r.keepSealed(sources)
	default:
		r.fetchAndSeal(ctx, sources)
	}
	sources = slices.DeleteFunc(sources, (*source).failed)
	r.Edits = append(r.Edits, rewriteSources(sources), r.follow)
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

// rewriteSources gives each ConfigMap its values, and each Secret that a host keeps the hash of its
// literals. It takes that hash off any other Secret, which may be on its way to a cluster.
func rewriteSources(sources []*source) func(output []*krm.Object) {
	filled, hashes := map[*krm.Object]*krm.Object{}, map[krm.ID]string{}
	for _, s := range sources {
		filled[s.object], hashes[s.object.ID] = s.filled, s.literalHash
	}
	return func(output []*krm.Object) {
		for i, o := range output {
			output[i] = cmp.Or(filled[o], o)
			if o.Annotations[api.LiteralHashAnnotation] != hashes[o.ID] {
				output[i] = output[i].WithAnnotation(api.LiteralHashAnnotation, hashes[o.ID])
			}
		}
	}
}
