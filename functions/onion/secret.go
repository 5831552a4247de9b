package onion

import (
	"cmp"
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/yamltree"
)

var (
	secretKind       = schema.GroupKind{Kind: "Secret"}
	sealedSecretKind = seal.Kind.GroupKind()
)

// secret is what the input tells of a Secret that the cluster will have.
type secret struct {
	*krm.Object
	entries map[string]entry
	// open says that the cluster's Secret may have more entries than these.
	open bool
	// sealed says that the output shows none of its values.
	sealed bool
}

// entry has a value only if the input shows it.
type entry struct {
	value []byte
	known bool
}

// findSecret returns the Secret or SealedSecret that lookup picks by a name, or nil.
func (s *service) findSecret(name string, lookup func(...krm.ID) *krm.Object) *secret {
	plain := krm.ID{GroupKind: secretKind, Namespace: s.Namespace, Name: name}
	sealed := krm.ID{GroupKind: sealedSecretKind, Namespace: s.Namespace, Name: name}
	// A Secret with references outranks the SealedSecret that an earlier render
	// made of it. Any other that is local config never reaches the cluster.
	found := readAnySecret(lookup(plain, sealed))
	if found != nil && !found.sealed && found.IsLocalConfig() {
		found = readAnySecret(lookup(sealed))
	}
	if found == nil || found.ID.Namespace != s.Namespace {
		return nil
	}
	return found
}

// resolveSecret finds the Secret that one of the service's fields names.
func (s *service) resolveSecret(in *input, name string) *secret {
	return s.findSecret(name, func(ids ...krm.ID) *krm.Object { return in.index.Resolve(s.parent, ids...) })
}

func readAnySecret(o *krm.Object) *secret {
	switch {
	case o == nil:
		return nil
	case o.ID.GroupKind == sealedSecretKind:
		return readSealedSecret(o)
	}
	return readSecret(o)
}

func readSecret(o *krm.Object) *secret {
	found := &secret{Object: o, entries: map[string]entry{}}
	for name, text := range yamltree.TextMap(o.Tree(), "data") {
		value, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			value = []byte(text)
		}
		found.add(name, value)
	}
	for name, text := range yamltree.TextMap(o.Tree(), "stringData") {
		found.add(name, []byte(text))
	}
	if ref.HasAnnotations(o.Annotations) {
		found.addParameter()
	}
	return found
}

func (c *secret) add(name string, value []byte) {
	text := string(value)
	reference := ref.HasReference(text)
	c.sealed = c.sealed || reference
	c.entries[name] = entry{value: value, known: !reference && !isFilledInLater(text)}
}

// addParameter adds the entries that the aws-ssm annotations stand for.
func (c *secret) addParameter() {
	c.sealed = true
	parameterType := cmp.Or(c.Annotations[ref.AnnotationPrefix+ref.TypeAnnotation],
		c.Annotations[ref.LegacyAnnotationPrefix+ref.TypeAnnotation], "String")
	if parameterType == "String" || parameterType == "SecureString" {
		c.entries[parameterType] = entry{}
	} else {
		c.open = true
	}
}

// isFilledInLater reports whether text is encrypted by SOPS, or is a variable for Flux.
func isFilledInLater(text string) bool {
	return strings.HasPrefix(text, "ENC[") || strings.HasPrefix(text, "${")
}

func readSealedSecret(o *krm.Object) *secret {
	found := &secret{Object: o, entries: map[string]entry{}, sealed: true}
	spec := yamltree.Get(o.Tree(), "spec")
	for _, entries := range []*yamltree.Node{yamltree.Get(spec, "encryptedData"), yamltree.Get(spec, "template", "data")} {
		for name := range yamltree.Pairs(entries) {
			found.entries[name.Value] = entry{}
		}
	}
	return found
}

// pin returns the Secret's address annotation. kubeseal moves it to the template.
func (c *secret) pin() (text string, found bool) {
	if text, found = c.Annotations[api.OnionAddressAnnotation]; !found && c.ID.GroupKind == sealedSecretKind {
		text, found = yamltree.TextMap(c.Tree(), "spec", "template", "metadata", "annotations")[api.OnionAddressAnnotation]
	}
	return text, found && !isFilledInLater(text)
}

// firstEntry returns the first of the named entries that the Secret has, and
// reports an error if it can have none of them.
func (s *service) firstEntry(c *secret, names []string, path *field.Path) (name string, found entry) {
	for _, name := range names {
		if found, ok := c.entries[name]; ok {
			return name, found
		}
	}
	if !c.open {
		has := "none"
		if len(c.entries) > 0 {
			has = strings.Join(slices.Sorted(maps.Keys(c.entries)), ", ")
		}
		s.report.Errorf(path, "%s%s has no entry %s (it has %s); add it, or name another in the field \"key\"",
			c.ID, c.SeeLocation(), strings.Join(names, " or "), has)
	}
	return "", entry{}
}

func (s *service) checkSecretReference(ref v1alpha2.SecretReference, path *field.Path) bool {
	validName := len(validation.IsDNS1123Subdomain(ref.Name)) == 0
	if !validName {
		s.report.Errorf(path.Child("name"), "%q is not a Secret's name; name a Secret in the service's namespace", ref.Name)
	}
	validKey := ref.Key == "" || len(validation.IsConfigMapKey(ref.Key)) == 0
	if !validKey {
		// The text is not quoted, since someone may have taken the field for the key itself.
		s.report.Errorf(path.Child("key"), `this is not the name of a Secret's entry; use letters, digits, "-", "_" and "."`)
	}
	return validName && validKey
}
