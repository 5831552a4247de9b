package torpod

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/seal"
)

// Reader looks up what a parent of any kind names, and reports on that parent.
type Reader struct {
	Run    *krm.Run
	Config *config.Config
	Parent *krm.Object
	Report *krm.Report

	secrets seal.Reader
	// serviceSpecs holds a *corev1.ServiceSpec for each *krm.Object, since many rules may name one Service.
	serviceSpecs *sync.Map
	suffixed     func() map[krm.ID]*krm.Object
}

// NewReader returns a reader that has no parent yet.
func NewReader(run *krm.Run, cfg *config.Config) Reader {
	suffixed := sync.OnceValue(func() map[krm.ID]*krm.Object { return withoutSuffixes(run.Index) })
	return Reader{Run: run, Config: cfg, secrets: seal.NewReader(cfg), serviceSpecs: new(sync.Map), suffixed: suffixed}
}

// For returns a reader for one parent. Those of different parents may be used at the same time.
func (r Reader) For(parent *krm.Object) Reader {
	r.Parent, r.Report = parent, r.Run.Findings.On(parent)
	return r
}

// CheckName checks that the parent's name and a suffix, its children's longest, can name a Service.
func (r Reader) CheckName(suffix string) {
	name, path := r.Parent.ID.Name, field.NewPath("metadata", "name")
	limit := validation.DNS1035LabelMaxLength - len(suffix)
	switch {
	case len(name) > limit:
		r.Report.Errorf(path, "the name has %d characters, too many for the Service <name>%s; use at most %d",
			len(name), suffix, limit)
	case len(validation.IsDNS1035Label(name)) > 0:
		r.Report.Errorf(path,
			`the name cannot start a Service's; use lower-case letters, digits and "-", beginning with a letter`)
	}
}

// ServiceSpec returns the spec of a Service in the input.
func (r Reader) ServiceSpec(o *krm.Object) *corev1.ServiceSpec {
	if spec, ok := r.serviceSpecs.Load(o); ok {
		return spec.(*corev1.ServiceSpec)
	}
	var service struct {
		Spec corev1.ServiceSpec `json:"spec"`
	}
	o.Peek(&service)
	r.serviceSpecs.Store(o, &service.Spec)
	return &service.Spec
}

// Secret returns the Secret or SealedSecret that now has a name, or nil.
func (r Reader) Secret(name string) *seal.Secret {
	return r.findSecret(name, func(ids ...krm.ID) *krm.Object {
		return cmp.Or(r.Run.Index.Get(ids[0]), r.Run.Index.Get(ids[len(ids)-1]))
	})
}

// ResolveSecret returns the one that a field of the parent names, which kustomize may have renamed, or nil.
func (r Reader) ResolveSecret(name string) *seal.Secret {
	return r.findSecret(name, func(ids ...krm.ID) *krm.Object { return r.Run.Index.Resolve(r.Parent, ids...) })
}

// SuffixedSecret returns the one that would have a name if kustomize had not added a suffix or a hash, or nil.
func (r Reader) SuffixedSecret(name string) *krm.Object {
	return r.suffixed()[krm.ID{Namespace: r.Parent.ID.Namespace, Name: name}]
}

func withoutSuffixes(index *krm.Index) map[krm.ID]*krm.Object {
	secrets := map[krm.ID]*krm.Object{}
	for _, o := range slices.Concat(index.OfKind(krm.SecretKind), index.OfKind(seal.SealedKind)) {
		if o.Written == nil {
			continue
		}
		if prefix, suffix, _ := strings.Cut(o.ID.Name, o.Written.ID.Name); suffix != "" {
			secrets[krm.ID{Namespace: o.ID.Namespace, Name: prefix + o.Written.ID.Name}] = o
		}
	}
	return secrets
}

func (r Reader) findSecret(name string, lookup func(...krm.ID) *krm.Object) *seal.Secret {
	plain := krm.ID{GroupKind: krm.SecretKind, Namespace: r.Parent.ID.Namespace, Name: name}
	sealed := krm.ID{GroupKind: seal.SealedKind, Namespace: r.Parent.ID.Namespace, Name: name}
	// A Secret with references outranks the SealedSecret that an earlier render
	// made of it. Any other that is local config never reaches the cluster.
	found := r.secrets.Read(lookup(plain, sealed))
	if found != nil && !found.Sealed && found.IsLocalConfig() {
		found = r.secrets.Read(lookup(sealed))
	}
	if found == nil || found.ID.Namespace != r.Parent.ID.Namespace {
		return nil
	}
	return found
}

// FirstEntry returns the first of the named entries that a Secret has, and
// reports an error if it can have none of them.
func (r Reader) FirstEntry(secret *seal.Secret, names []string, path *field.Path) seal.Entry {
	for _, name := range names {
		if found, ok := secret.Entries[name]; ok {
			return found
		}
	}
	if !secret.Open {
		has := cmp.Or(strings.Join(slices.Sorted(maps.Keys(secret.Entries)), ", "), "none")
		r.Report.Errorf(path, `%s%s has no entry %s (it has %s); add it, or name another in the field "key"`,
			secret.ID, secret.SeeLocation(), strings.Join(names, " or "), has)
	}
	return seal.Entry{}
}

// CheckSecretReference reports whether a reference is well formed, and adds an error if not.
func (r Reader) CheckSecretReference(ref v1alpha2.SecretReference, path *field.Path) bool {
	validName := len(validation.IsDNS1123Subdomain(ref.Name)) == 0
	if !validName {
		r.Report.Errorf(path.Child("name"), "%q is not a Secret's name; name one in the service's namespace", ref.Name)
	}
	validKey := ref.Key == "" || len(validation.IsConfigMapKey(ref.Key)) == 0
	if !validKey {
		// The text is not quoted, since someone may have taken the field for the key itself.
		r.Report.Errorf(path.Child("key"), `this is not the name of a Secret's entry; use letters, digits and - _ .`)
	}
	return validName && validKey
}

// CheckRevocable refuses a Secret whose credential could not be replaced. A node reads
// an immutable Secret once, and may give even a new pod what it read then.
func (r Reader) CheckRevocable(secret *seal.Secret, path *field.Path) {
	if isImmutable(secret) && !isRolled(secret) {
		r.Report.Errorf(path, "%s%s is immutable, so what it holds could never be revoked; use a mutable Secret, "+
			`under a new name if this one is in a cluster, or for a Secret with references set %s: "true"`,
			secret.ID, secret.SeeLocation(), api.RollAnnotation)
	}
}

func isImmutable(secret *seal.Secret) bool {
	var fields struct {
		Immutable bool `json:"immutable"`
		Spec      struct {
			Template struct {
				Immutable bool `json:"immutable"`
			} `json:"template"`
		} `json:"spec"`
	}
	secret.Peek(&fields)
	return fields.Immutable || fields.Spec.Template.Immutable
}

// isRolled reports whether each new value gets a new name.
func isRolled(secret *seal.Secret) bool {
	_, source, isChild := secret.Owner()
	return secret.Annotations[api.RollAnnotation] == "true" || isChild && source != secret.ID.Name
}

// References lists the fields of a parent that name other objects: those of the
// pod spec at a path, which kustomize knows only in a workload, and further ones that name Secrets.
func References(pod string, secrets ...string) []krm.Reference {
	all := krm.PodFields(pod)
	for _, path := range secrets {
		all = append(all, krm.Reference{Path: path, Kind: krm.SecretKind.Kind})
	}
	for _, reference := range slices.Clone(all) {
		if reference.Kind == krm.SecretKind.Kind {
			all = append(all, krm.Reference{Path: reference.Path, Group: seal.SealedKind.Group, Kind: seal.SealedKind.Kind})
		}
	}
	return append(all, krm.Reference{Path: pod + "volumes/persistentVolumeClaim/claimName", Kind: "PersistentVolumeClaim"})
}
