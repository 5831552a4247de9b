package seal

import (
	"encoding/base64"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/yamltree"
)

// The kinds that a [Reader] reads.
var (
	SecretKind = schema.GroupKind{Kind: "Secret"}
	SealedKind = Kind.GroupKind()
)

// Secret is what the input tells of a Secret that the cluster will have.
type Secret struct {
	*krm.Object
	// Written has the entries of data and stringData, in the input's order.
	Written []Entry
	// Entries has the cluster's entries by key, and Open says that there may be more.
	Entries map[string]Entry
	Open    bool
	// Selected says that aws-ssm's annotations count here, and Annotated that they name a parameter.
	Selected, Annotated bool
	// NamesParameters says that it is annotated, holds a reference or takes its entries from one.
	NamesParameters bool
	// Sealed says that the output has a SealedSecret for it, and Exposed that the output shows its values.
	Sealed, Exposed bool
}

// Entry is one key of a Secret.
type Entry struct {
	Key  string
	Path *field.Path
	// Text is decoded from base64 if the entry is in data, unless NotBase64 says that it could not be.
	Text      secret.Value
	NotBase64 bool
	// Known says that Text is the value that the cluster will have.
	Known bool
	// Encrypted says that Text is a file or a value that SOPS encrypted.
	Encrypted bool
	// Overridden says that the entry is in data, and stringData has its key too.
	Overridden bool
}

func (s *Secret) readSealed() {
	s.Sealed = true
	spec := yamltree.Get(s.Tree(), "spec")
	for _, section := range []*yamltree.Node{yamltree.Get(spec, "encryptedData"), yamltree.Get(spec, "template", "data")} {
		for key := range yamltree.Pairs(section) {
			s.Entries[key.Value] = Entry{Key: key.Value}
		}
	}
}

func (s *Secret) readWritten() {
	overrides := yamltree.TextMap(s.Tree(), "stringData")
	for section, mapping := range yamltree.Pairs(s.Tree()) {
		if !IsSection(section.Value) {
			continue
		}
		for key, value := range yamltree.Pairs(mapping) {
			e := Entry{Key: key.Value, Path: field.NewPath(section.Value).Key(key.Value)}
			text := yamltree.Text(value)
			if value.Tag == "!!binary" { // as Python's YAML library writes what b64encode returns
				text, _ = decode(text)
			}
			if section.Value == "data" {
				text, e.NotBase64 = decode(text)
				_, e.Overridden = overrides[e.Key]
			}
			s.add(e, text)
		}
	}
}

func (s *Secret) add(e Entry, text string) {
	// One that cannot be resolved counts too, so that it is reported and does not pass through.
	refers := !IgnoresReferences(s.Object) && (!ref.IsPlainText(text) || ref.HasReference(e.Key))
	e.Encrypted = strings.Contains(text, sopsMark)
	e.Text, e.Known = secret.New(text), !refers && !e.Encrypted && !IsFilledInLater(text)
	s.NamesParameters = s.NamesParameters || refers
	s.Written = append(s.Written, e)
	if !e.Overridden {
		s.Entries[e.Key] = e
	}
}

const sopsMark = "ENC[AES256_GCM,"

// isAllEncrypted is true of what a secretGenerator makes of SOPS's files. An .env file adds entries of SOPS's own.
func (s *Secret) isAllEncrypted() bool {
	inTheClear := func(e Entry) bool { return !e.Encrypted && e.Text.Len() > 0 && !strings.HasPrefix(e.Key, "sops_") }
	return slices.ContainsFunc(s.Written, func(e Entry) bool { return e.Encrypted }) &&
		!slices.ContainsFunc(s.Written, inTheClear)
}

func decode(text string) (decoded string, failed bool) {
	bytes, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return text, true
	}
	return string(bytes), false
}

// IsSection reports whether a Secret's field holds entries.
func IsSection(name string) bool { return name == "data" || name == "stringData" }

// IgnoresReferences reports whether the references in an object are mere text.
func IgnoresReferences(o *krm.Object) bool {
	return o.Annotations[api.IgnoreReferencesAnnotation] == "true"
}

// AsksToBeSealed reports whether a Secret says that its text is to be sealed as it stands.
func AsksToBeSealed(o *krm.Object) bool { return o.Annotations[api.SealAnnotation] == "true" }

// IsFilledInLater reports whether text is encrypted by SOPS, or is a variable for Flux.
func IsFilledInLater(text string) bool {
	return strings.HasPrefix(text, "ENC[") || strings.HasPrefix(text, "${")
}

// Annotation also looks in a SealedSecret's template, where kubeseal moves annotations.
func (s *Secret) Annotation(key string) (text string, found bool) {
	if text, found = s.Annotations[key]; !found && s.ID.GroupKind == SealedKind {
		text, found = yamltree.TextMap(s.Tree(), "spec", "template", "metadata", "annotations")[key]
	}
	return text, found
}
