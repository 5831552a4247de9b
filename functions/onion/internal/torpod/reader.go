package torpod

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/yamltree"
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
	// suffixed holds the Secrets that kustomize gave a suffix or a hash, by their names without it.
	suffixed func() map[krm.ID]*krm.Object
}

// NewReader returns a reader that has no parent yet.
func NewReader(run *krm.Run, cfg *config.Config) Reader {
	suffixed := sync.OnceValue(func() map[krm.ID]*krm.Object {
		secrets := map[krm.ID]*krm.Object{}
		for _, o := range slices.Concat(run.Index.OfKind(krm.SecretKind), run.Index.OfKind(seal.SealedKind)) {
			if name, suffix := cutSuffix(o); suffix != "" {
				secrets[krm.ID{Namespace: o.ID.Namespace, Name: name}] = o
			}
		}
		return secrets
	})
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

// Resolve returns the object that the parent means by a name at path, or nil. kustomize may have renamed it.
func (r Reader) Resolve(path *field.Path, ids ...krm.ID) *krm.Object {
	found, err := r.Run.Index.Resolve(r.Parent, ids...)
	r.Report.Check(path, err)
	return found
}

// DefaultSecret returns NAME-tor-secret, or nil if it is not in the input. path is the reference that would replace it.
func (r Reader) DefaultSecret(path *field.Path) *seal.Secret {
	// It follows from the parent's final name. A Secret that was once called so belongs to another parent.
	found := r.secret(r.Parent.ID.Name + api.OnionKeySecretSuffix)
	name, _ := cutSuffix(r.Parent)
	renamed := r.suffixed()[krm.ID{Namespace: r.Parent.ID.Namespace, Name: name + api.OnionKeySecretSuffix}]
	if found == nil && renamed != nil { // nothing is mounted on a guess
		r.Report.Errorf(path.Child("name"), "the default Secret does not follow kustomize's renaming to %s; "+
			"set this field to %s, and it will", renamed.ID, renamed.Written.ID.Name)
	}
	return found
}

// cutSuffix splits an object's name before the suffixes and the hash that kustomize has added.
func cutSuffix(o *krm.Object) (name, suffix string) {
	written := cmp.Or(o.Written, o).ID.Name
	prefix, suffix, _ := strings.Cut(o.ID.Name, written)
	return prefix + written, suffix
}

// secret returns the Secret or SealedSecret that now has a name, or nil.
func (r Reader) secret(name string) *seal.Secret {
	return r.findSecret(name, func(ids ...krm.ID) *krm.Object { return cmp.Or(krm.Map(ids, r.Run.Index.Get)...) })
}

// ResolveSecret returns the one that the parent names in the reference at path, or nil.
func (r Reader) ResolveSecret(name string, path *field.Path) *seal.Secret {
	found := r.findSecret(name, func(ids ...krm.ID) *krm.Object { return r.Resolve(path.Child("name"), ids...) })
	if found != nil && found.ID.GroupKind == krm.SecretKind && found.Written != nil && r.Parent.Written != nil {
		r.checkRenaming(found.Object, path.Child("name"))
	}
	return found
}

// checkRenaming catches kustomize pointing a field at another base's Secret, when the parent's own base has a
// SealedSecret of that name. kustomize settles the names of each kind apart, so it never weighs the two.
func (r Reader) checkRenaming(taken *krm.Object, path *field.Path) {
	id, name := r.Parent.ID, taken.Written.ID.Name
	prefix, suffix, _ := strings.Cut(id.Name, r.Parent.Written.ID.Name)
	own := r.Run.Index.Get(krm.ID{GroupKind: seal.SealedKind, Namespace: id.Namespace, Name: prefix + name + suffix})
	if own == nil || taken.ID.Name == name || strings.HasPrefix(taken.ID.Name, own.ID.Name) {
		return
	}
	// The user may have named that Secret on purpose.
	_, written := yamltree.Finder{}.Find(r.Parent.Written.Tree(), path.String())
	if yamltree.Text(written) == name {
		r.Report.Errorf(path, "kustomize takes %q for the Secret %s, not for %s; give those two different names",
			name, taken.ID.Name, own.ID)
	}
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

// RequireEntry reports a Secret that can have none of the named entries.
func (r Reader) RequireEntry(secret *seal.Secret, path *field.Path, names ...string) {
	if firstEntry(secret, names).Key == "" && !secret.Open {
		has := cmp.Or(strings.Join(slices.Sorted(maps.Keys(secret.Entries)), ", "), "none")
		r.Report.Errorf(path, `%s%s has no entry %s (it has %s); add it, or name another in the field "key"`,
			secret.ID, secret.SeeLocation(), strings.Join(names, " or "), has)
	}
}

func firstEntry(secret *seal.Secret, names []string) seal.Entry {
	for _, name := range names {
		if found, ok := secret.Entries[name]; ok {
			return found
		}
	}
	return seal.Entry{}
}

// CheckCredential checks a client's key or a password, which is the first of the named entries that a Secret has.
// A value that is not in the input is checked once it is fetched.
func (r Reader) CheckCredential(secret *seal.Secret, path *field.Path, check func([]byte) error, names ...string) {
	if entry := firstEntry(secret, names); entry.Known && !secret.Open { // or a parameter could override it
		if err := check([]byte(entry.Text.Reveal())); err != nil {
			r.Report.Errorf(path, "the entry %s of %s%s %v", entry.Key, secret.ID, secret.SeeLocation(), err)
		}
	}
	for _, name := range names {
		r.Run.AddValueCheck(secret.ID, krm.ValueCheck{Key: name, Check: check})
	}
	r.checkRevocable(secret, path)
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

// checkRevocable refuses a Secret whose credential could not be replaced. A node reads
// an immutable Secret once, and may give even a new pod what it read then.
func (r Reader) checkRevocable(secret *seal.Secret, path *field.Path) {
	var fields struct {
		Immutable bool      `json:"immutable"`
		Spec      seal.Spec `json:"spec"`
	}
	secret.Peek(&fields)
	// Each new value of a Secret that rolls gets a new name.
	_, source, isChild := secret.Owner()
	rolls := secret.Annotations[api.RollAnnotation] == "true" || isChild && source != secret.ID.Name
	if !rolls && ptr.Deref(fields.Spec.Template.Immutable, fields.Immutable) {
		r.Report.Errorf(path, "%s%s is immutable, so what it holds could never be revoked; use a mutable Secret, "+
			`under a new name if this one is in a cluster, or for a Secret with references set %s: "true"`,
			secret.ID, secret.SeeLocation(), api.RollAnnotation)
	}
}

// References lists the fields of a parent that name other objects: those of the
// pod spec at a path, which kustomize knows only in a workload, and further ones that name Secrets.
func References(pod string, secrets ...string) []krm.Reference {
	all := krm.PodFields(pod)
	for _, path := range secrets {
		all = append(all, krm.Reference{Path: path, GroupKind: krm.SecretKind})
	}
	for _, reference := range all {
		if reference.GroupKind == krm.SecretKind {
			all = append(all, krm.Reference{Path: reference.Path, GroupKind: seal.SealedKind})
		}
	}
	claim := schema.GroupKind{Kind: "PersistentVolumeClaim"}
	return append(all, krm.Reference{Path: pod + "volumes/persistentVolumeClaim/claimName", GroupKind: claim})
}

// Key says where a key or a password is kept.
type Key struct {
	Secret string `json:"secret"`
	// Entry is empty if the default applies.
	Entry string `json:"entry,omitempty"`

	id krm.ID
	// source is all in the input that decides what the entry will hold.
	source string
}

// Key takes the entries that may hold it.
func (r Reader) Key(reference v1alpha2.SecretReference, entries ...string) Key {
	key := Key{Secret: reference.Name, Entry: reference.Key}
	key.id = krm.ID{GroupKind: krm.SecretKind, Namespace: r.Parent.ID.Namespace, Name: reference.Name}
	found := r.secret(reference.Name)
	if found == nil {
		return key
	}
	var sources []string
	ciphertexts := yamltree.TextMap(found.Tree(), "spec", "encryptedData")
	for _, name := range entries {
		sources = append(sources, found.Entries[name].Text.Reveal(), ciphertexts[name])
		// A SealedSecret's template may make an entry from any of the others.
		if template := yamltree.Text(found.Tree(), "spec", "template", "data", name); template != "" {
			sources = append(sources, template, fmt.Sprint(ciphertexts))
		}
	}
	// Annotations may name the parameter that an entry comes from.
	if found.Open || found.Annotated {
		sources = append(append(sources, entries...), fmt.Sprint(found.Annotations))
	}
	key.source = fmt.Sprintf("%q", sources)
	return key
}

// String returns SECRET, or SECRET/ENTRY.
func (k Key) String() string { return path.Join(k.Secret, k.Entry) }

// Fact returns one that has the key's place for its key, and that differs when what the place holds does.
func (k Key) Fact(label *krm.Label) krm.Fact {
	place := path.Join(krm.WithoutHash(k.Secret), k.Entry)
	return krm.Fact{Label: label, Key: krm.Quote(place), Hidden: k.source, Needs: k.id}
}
