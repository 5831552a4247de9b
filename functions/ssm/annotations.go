package ssm

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/secret/splice"
	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/yamltree"
)

// The values of api.DirectoryKeysAnnotation.
const (
	basenameKeys = "basename"
	pathKeys     = "path"
	envKeys      = "env"
)

var (
	annotationsPath = field.NewPath("metadata", "annotations")
	entriesFromPath = annotationsPath.Key(api.EntriesFromAnnotation)

	lookupTypes = []string{seal.String, seal.SecureString, seal.StringList, seal.Directory}
	// knownAnnotations are aws-ssm's, without their prefix. Only two have an effect:
	// decryption is always on, and the operator never read the last two.
	knownAnnotations = []string{
		seal.NameAnnotation, seal.TypeAnnotation, "aws-param-key", "k8s-secret-name", "k8s-secret-type",
	}
)

// lookup is what aws-ssm's annotations ask for. Its path is that of the one with the name.
type lookup struct {
	read

	kind string
}

func (s *source) readLookup() {
	if !s.written.Annotated {
		return
	}
	kind, kindPath := s.readOperatorAnnotation(seal.TypeAnnotation)
	text, path := s.readOperatorAnnotation(seal.NameAnnotation)
	kind = cmp.Or(kind, seal.String)
	name, err := s.variables.Name(text)
	if kind == seal.Directory {
		name, err = s.variables.Path(text)
	}
	switch {
	case !slices.Contains(lookupTypes, kind):
		s.report.Errorf(kindPath, "unknown type %q; %s", kind, suggestOneOf(kind, lookupTypes))
	case s.report.Check(path, err):
		request := store.Request{Access: store.Access{Role: s.role}, Name: name, Directory: kind == seal.Directory}
		s.lookup = &lookup{read{Request: request, path: path}, kind}
		s.reads = append(s.reads, s.lookup.read)
	}
}

func (s *source) readEntriesFrom() {
	written, isSet := s.object.Annotations[api.EntriesFromAnnotation]
	text, err := splice.Parse("", written, s.variables)
	s.from = text.References()
	s.addReads(entriesFromPath, s.from)
	switch {
	case err != nil:
		s.report.Errorf(entriesFromPath, "%v", err)
	case isSet && !text.IsOnlyReferences():
		s.report.Errorf(entriesFromPath, "this is not one whole reference on each line; write one such as %sapp/db",
			ref.Prefix)
	case slices.ContainsFunc(s.from, func(r *ref.Reference) bool { return r.Encoding != "" }):
		s.report.Errorf(entriesFromPath, "there is no text around these values to encode them for; remove that option")
	}
}

func (s *source) readKeyStyle() {
	if s.lookup == nil && s.from == nil {
		return
	}
	s.keyStyle = s.readChoice(api.DirectoryKeysAnnotation, basenameKeys, pathKeys, envKeys)
	isUsed := s.lookup != nil && s.lookup.Directory || s.from != nil && s.keyStyle == envKeys
	if s.keyStyle != "" && !isUsed {
		s.report.Warnf(annotationsPath.Key(api.DirectoryKeysAnnotation), "this has no effect unless the type is "+
			"Directory, or it is env and %s is set; remove it", api.EntriesFromAnnotation)
	}
}

func (s *source) readRole() {
	text, path := s.readEither(seal.RoleAnnotation, seal.LegacyRoleAnnotation)
	role, err := s.variables.Expand(text)
	if text != "" && s.report.Check(path, cmp.Or(err, store.CheckRole(role))) {
		s.role = role
	}
}

func (s *source) readOperatorAnnotation(name string) (string, *field.Path) {
	return s.readEither(seal.AnnotationPrefix+name, seal.LegacyAnnotationPrefix+name)
}

// readEither returns the value of an annotation that has two spellings.
func (s *source) readEither(current, legacy string) (string, *field.Path) {
	value, isSet := s.object.Annotations[current]
	old, isOldSet := s.object.Annotations[legacy]
	if isOldSet && !isSet {
		return old, annotationsPath.Key(legacy)
	}
	if isOldSet && old != value {
		s.report.Errorf(annotationsPath.Key(legacy), "this differs from %s, and aws-ssm would pick either; keep one", current)
	}
	return value, annotationsPath.Key(current)
}

// checkOperatorAnnotations points out those of aws-ssm's that nothing reads.
func (s *source) checkOperatorAnnotations() {
	for _, key := range slices.Sorted(maps.Keys(s.object.Annotations)) {
		name := strings.TrimPrefix(strings.TrimPrefix(key, seal.AnnotationPrefix), seal.LegacyAnnotationPrefix)
		switch {
		case name == key, !s.written.Selected:
		case !slices.Contains(knownAnnotations, name):
			s.report.Errorf(annotationsPath.Key(key), "unknown annotation; %s", suggestOneOf(name, knownAnnotations))
		case !s.written.Annotated && !s.failed():
			s.report.Warnf(annotationsPath.Key(key), "this has no effect without %s; add that, or remove this",
				seal.AnnotationPrefix+seal.NameAnnotation)
		}
	}
}

func suggestOneOf(word string, choices []string) string {
	if nearest, ok := yamltree.Nearest(word, choices); ok {
		return "did you mean " + nearest + "?"
	}
	return "use one of " + strings.Join(choices, ", ")
}

// readChoice returns an annotation's value, or "" if it is absent or none of the choices.
func (s *source) readChoice(key string, choices ...string) string {
	value, set := s.object.Annotations[key]
	if set && !slices.Contains(choices, value) {
		s.report.Errorf(annotationsPath.Key(key), `unknown value %q; use "%s"`, value, strings.Join(choices, `" or "`))
		return ""
	}
	return value
}
