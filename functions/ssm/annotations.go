package ssm

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/yamltree"
)

var (
	lookupTypes = []string{seal.String, seal.SecureString, seal.StringList, seal.Directory}
	// knownAnnotations are aws-ssm's, without their prefix. Only two have an effect:
	// decryption is always on, and the operator never read the last two.
	knownAnnotations = []string{
		seal.NameAnnotation, seal.TypeAnnotation, "aws-param-key", "k8s-secret-name", "k8s-secret-type",
	}
	operatorPattern = regexp.MustCompile(
		"^(?:" + seal.AnnotationPrefix + "|" + regexp.QuoteMeta(seal.LegacyAnnotationPrefix) + ")")
)

// lookup is what aws-ssm's annotations ask for.
type lookup struct {
	// path is that of the annotation with the name.
	path    *field.Path
	request store.Request
	kind    string
}

// readLookup returns nil if it cannot tell what is asked for.
func (s *source) readLookup(role string) *lookup {
	kind, kindPath := s.readOperatorAnnotation(seal.TypeAnnotation)
	text, path := s.readOperatorAnnotation(seal.NameAnnotation)
	parse := s.variables.Name
	if kind = cmp.Or(kind, seal.String); kind == seal.Directory {
		parse = s.variables.Path
	} else if !slices.Contains(lookupTypes, kind) {
		s.report.Errorf(kindPath, "unknown type %q; %s", kind, suggestOneOf(kind, lookupTypes))
		return nil
	}
	name, err := parse(text)
	if err != nil {
		s.report.Errorf(path, "%v", err)
		return nil
	}
	request := store.Request{Access: store.Access{Role: role}, Name: name, Directory: kind == seal.Directory}
	return &lookup{path: path, request: request, kind: kind}
}

func (s *source) readRole() string {
	text, path := s.readEither(seal.RoleAnnotation, seal.LegacyRoleAnnotation)
	role, err := s.variables.Expand(text)
	if err = cmp.Or(err, store.CheckRole(role)); err != nil && text != "" {
		s.report.Errorf(path, "%v", err)
		return ""
	}
	return role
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

func (s *source) checkAnnotationNames() {
	for key := range s.object.Annotations {
		if name := operatorPattern.ReplaceAllString(key, ""); name != key && !slices.Contains(knownAnnotations, name) {
			s.report.Errorf(annotationsPath.Key(key), "unknown annotation; %s", suggestOneOf(name, knownAnnotations))
		}
	}
}

// checkIdleAnnotations points out those that nothing reads.
func (s *source) checkIdleAnnotations() {
	if !s.written.Selected {
		return
	}
	s.checkAnnotationNames()
	keys := slices.Sorted(maps.Keys(s.object.Annotations))
	if i := slices.IndexFunc(keys, operatorPattern.MatchString); i >= 0 && !s.report.Failed() && !s.written.Annotated {
		s.report.Warnf(annotationsPath.Key(keys[i]), "this has no effect without %s; add that, or remove this",
			seal.AnnotationPrefix+seal.NameAnnotation)
	}
}

func suggestOneOf(word string, choices []string) string {
	if nearest, ok := yamltree.Nearest(word, choices); ok {
		return "did you mean " + nearest + "?"
	}
	return "use one of " + strings.Join(choices, ", ")
}
