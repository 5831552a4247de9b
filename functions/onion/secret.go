package onion

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/seal"
)

var secretKind, sealedSecretKind = seal.SecretKind, seal.SealedKind

// secret is what the input tells of a Secret that the cluster will have.
type secret = seal.Secret

// reader looks up the Secrets that a parent of any kind names, and reports on that parent.
type reader struct {
	parent *krm.Object
	report *krm.Report
}

// findSecret returns the Secret or SealedSecret that lookup picks by a name, or nil.
func (r reader) findSecret(in *input, name string, lookup func(...krm.ID) *krm.Object) *secret {
	plain := krm.ID{GroupKind: secretKind, Namespace: r.parent.ID.Namespace, Name: name}
	sealed := krm.ID{GroupKind: sealedSecretKind, Namespace: r.parent.ID.Namespace, Name: name}
	// A Secret with references outranks the SealedSecret that an earlier render
	// made of it. Any other that is local config never reaches the cluster.
	found := in.secrets.Read(lookup(plain, sealed))
	if found != nil && !found.Sealed && found.IsLocalConfig() {
		found = in.secrets.Read(lookup(sealed))
	}
	if found == nil || found.ID.Namespace != r.parent.ID.Namespace {
		return nil
	}
	return found
}

// resolveSecret finds the Secret that one of the parent's fields names.
func (r reader) resolveSecret(in *input, name string) *secret {
	return r.findSecret(in, name, func(ids ...krm.ID) *krm.Object { return in.index.Resolve(r.parent, ids...) })
}

// firstEntry returns the first of the named entries that the Secret has, and
// reports an error if it can have none of them.
func (r reader) firstEntry(c *secret, names []string, path *field.Path) seal.Entry {
	for _, name := range names {
		if found, ok := c.Entries[name]; ok {
			return found
		}
	}
	if !c.Open {
		has := cmp.Or(strings.Join(slices.Sorted(maps.Keys(c.Entries)), ", "), "none")
		r.report.Errorf(path, `%s%s has no entry %s (it has %s); add it, or name another in the field "key"`,
			c.ID, c.SeeLocation(), strings.Join(names, " or "), has)
	}
	return seal.Entry{}
}

func (r reader) checkSecretReference(ref v1alpha2.SecretReference, path *field.Path) bool {
	validName := len(validation.IsDNS1123Subdomain(ref.Name)) == 0
	if !validName {
		r.report.Errorf(path.Child("name"), "%q is not a Secret's name; name one in the service's namespace", ref.Name)
	}
	validKey := ref.Key == "" || len(validation.IsConfigMapKey(ref.Key)) == 0
	if !validKey {
		// The text is not quoted, since someone may have taken the field for the key itself.
		r.report.Errorf(path.Child("key"), `this is not the name of a Secret's entry; use letters, digits and - _ .`)
	}
	return validName && validKey
}
