package seal

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/yamltree"
)

// SealedKind is what a [Reader] reads besides Secrets.
var SealedKind = Kind.GroupKind()

// Secret is what the input tells of a Secret that the cluster will have.
type Secret struct {
	*krm.Object
	// Listed has the entries of data and stringData, in the input's order.
	Listed []Entry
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
			// One that cannot be resolved counts too, so that it is reported and does not pass through.
			refers := !IgnoresReferences(s.Object) && (!ref.IsPlainText(text) || ref.HasReference(e.Key))
			e.Encrypted = strings.Contains(text, sopsMark)
			e.Text, e.Known = secret.New(text), !refers && !e.Encrypted && !IsFilledInLater(text)
			s.NamesParameters = s.NamesParameters || refers
			s.Listed = append(s.Listed, e)
			if !e.Overridden {
				s.Entries[e.Key] = e
			}
		}
	}
}

const sopsMark = "ENC[AES256_GCM,"

// isAllEncrypted is true of what a secretGenerator makes of SOPS's files. An .env file adds entries of SOPS's own.
func (s *Secret) isAllEncrypted() bool {
	inTheClear := func(e Entry) bool { return !e.Encrypted && e.Text.Len() > 0 && !strings.HasPrefix(e.Key, "sops_") }
	return slices.ContainsFunc(s.Listed, func(e Entry) bool { return e.Encrypted }) &&
		!slices.ContainsFunc(s.Listed, inTheClear)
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

// The values of the setting sealing.plainSecrets.
const (
	AllowPlain  = "allow"
	SealPlain   = "seal"
	RefusePlain = "refuse"
)

// Reader reads under one run's settings.
type Reader struct {
	selector  labels.Selector
	sealPlain bool
}

// NewReader takes a bad label selector to select everything. The ssm function reports it.
func NewReader(cfg *config.Config) Reader {
	selector, err := labels.Parse(cfg.SSM.LabelSelector)
	if err != nil {
		selector = labels.Everything()
	}
	return Reader{selector: selector, sealPlain: cfg.Sealing.PlainSecrets == SealPlain}
}

// Read reads a Secret or a SealedSecret. It returns nil for nil.
func (r Reader) Read(o *krm.Object) *Secret {
	if o == nil {
		return nil
	}
	s := &Secret{Object: o, Entries: map[string]Entry{}}
	if o.ID.GroupKind == SealedKind {
		s.readSealed()
		return s
	}
	_, takesEntries := o.Annotations[api.EntriesFromAnnotation]
	s.Selected = r.selector.Matches(labels.Set(o.Labels))
	s.Annotated = s.Selected && HasOperatorAnnotations(o.Annotations)
	s.NamesParameters = s.Annotated || takesEntries
	s.readWritten()
	if yamltree.IsMapping(yamltree.Get(o.Tree(), "sops")) || s.isAllEncrypted() && !AsksToBeSealed(o) {
		return s
	}
	// Any word but false counts, so that a slip is reported and does not leave the values in the clear.
	asked, isSet := o.Annotations[api.SealAnnotation]
	exposed := s.holdsValues() && !o.IsForTools()
	s.Sealed = s.NamesParameters || isSet && asked != "false" || exposed && r.sealPlain
	s.Exposed = exposed && !s.Sealed
	kind := OperatorType(o.Annotations)
	s.Open = takesEntries || s.Annotated && kind != String && kind != SecureString
	if s.Annotated && kind != Directory {
		s.Entries[kind] = Entry{Key: kind}
	}
	return s
}

// holdsValues counts whatever is out of place too, since a misspelt stringData is as secret as a right one.
func (s *Secret) holdsValues() bool {
	isNested := func(node *yamltree.Node) bool { return len(node.Content) > 0 }
	for key, value := range yamltree.Pairs(s.Tree()) {
		switch {
		case slices.Contains([]string{"apiVersion", "kind", "metadata", "type", "immutable"}, key.Value):
		case IsSection(key.Value) && yamltree.IsMapping(value) && !slices.ContainsFunc(value.Content, isNested):
		case isNested(value) || yamltree.Text(value) != "":
			return true
		}
	}
	return slices.ContainsFunc(s.Listed, Entry.isConfidential)
}

// isConfidential is false of a placeholder for a controller to fill, and of an onion client's public key.
func (e Entry) isConfidential() bool {
	text := strings.TrimSpace(e.Text.Reveal())
	isEmpty := text == "" || text == "{}" // a pull secret has to hold an object
	return !isEmpty && !onionkey.IsPublicClientEntry(e.Key, text)
}

// The two families of aws-ssm's annotations, and those that name a parameter and its type.
const (
	AnnotationPrefix       = "aws-ssm/"
	LegacyAnnotationPrefix = "alpha.ssm.cmattoon.com/"
	NameAnnotation         = "aws-param-name"
	TypeAnnotation         = "aws-param-type"
)

// The two spellings of the role that aws-ssm assumes for a Secret.
const (
	RoleAnnotation       = "aws-iam/role-arn"
	LegacyRoleAnnotation = "iam.amazonaws.com/role"
)

// aws-ssm's types. Each but Directory is also the key of the entry that it writes.
const (
	String       = "String"
	SecureString = "SecureString"
	StringList   = "StringList"
	Directory    = "Directory"
)

// HasOperatorAnnotations reports whether a Secret's annotations name a parameter in aws-ssm's way.
func HasOperatorAnnotations(annotations map[string]string) bool {
	_, current := annotations[AnnotationPrefix+NameAnnotation]
	_, legacy := annotations[LegacyAnnotationPrefix+NameAnnotation]
	return current || legacy
}

// IsOperatorAnnotation reports whether aws-ssm reads an annotation.
func IsOperatorAnnotation(key string) bool {
	return strings.HasPrefix(key, AnnotationPrefix) || strings.HasPrefix(key, LegacyAnnotationPrefix) ||
		key == RoleAnnotation || key == LegacyRoleAnnotation
}

// OperatorType returns the type that a Secret's annotations give its parameter.
func OperatorType(annotations map[string]string) string {
	return cmp.Or(annotations[AnnotationPrefix+TypeAnnotation], annotations[LegacyAnnotationPrefix+TypeAnnotation], String)
}
