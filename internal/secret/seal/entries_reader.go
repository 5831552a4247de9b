package seal

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
	"github.com/precast-krm/precast/internal/yamltree"
)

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
	exposed := s.holdsValues() && isForCluster(o)
	s.Sealed = s.NamesParameters || isSet && asked != "false" || exposed && r.sealPlain
	s.Exposed, s.Open = exposed && !s.Sealed, takesEntries
	if s.Annotated {
		s.addAnnotated()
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
	return slices.ContainsFunc(s.Written, Entry.isConfidential)
}

// isConfidential is false of a placeholder for a controller to fill, and of an onion client's public key.
func (e Entry) isConfidential() bool {
	text := strings.TrimSpace(e.Text.Reveal())
	isEmpty := text == "" || text == "{}" // a pull secret has to hold an object
	return !isEmpty && !onionkey.IsPublicClientEntry(e.Key, text)
}

// isForCluster is true of a Secret that is local config only because an earlier run sealed it.
func isForCluster(o *krm.Object) bool {
	return !o.IsLocalConfig() || o.Annotations[krm.AddedLocalConfig] != ""
}

// The two families of aws-ssm's annotations, and those that name a parameter and its type.
const (
	AnnotationPrefix       = "aws-ssm/"
	LegacyAnnotationPrefix = "alpha.ssm.cmattoon.com/"
	NameAnnotation         = "aws-param-name"
	TypeAnnotation         = "aws-param-type"
)

// The two spellings of the role that aws-ssm assumes for a Secret.
const RoleAnnotation, LegacyRoleAnnotation = "aws-iam/role-arn", "iam.amazonaws.com/role"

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

func (s *Secret) addAnnotated() {
	kind := OperatorType(s.Annotations)
	s.Open = s.Open || kind != String && kind != SecureString
	if kind != Directory {
		s.Entries[kind] = Entry{Key: kind}
	}
}
