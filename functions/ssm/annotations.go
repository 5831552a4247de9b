package ssm

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/store"
	"github.com/precast-krm/precast/internal/suggest"
)

// aws-ssm's types. Each but Directory is also the key of the entry that it writes.
const (
	typeString       = "String"
	typeSecureString = "SecureString"
	typeStringList   = "StringList"
	typeDirectory    = "Directory"
)

const (
	roleAnnotation       = "aws-iam/role-arn"
	legacyRoleAnnotation = "iam.amazonaws.com/role"
)

// knownAnnotations are aws-ssm's, without their prefix. Only two have an effect:
// decryption is always on, and the operator never read the last two.
var knownAnnotations = []string{ref.NameAnnotation, ref.TypeAnnotation, "aws-param-key", "k8s-secret-name", "k8s-secret-type"}

// lookup is what aws-ssm's annotations ask for.
type lookup struct {
	// path is that of the annotation with the name.
	path     *field.Path
	request  store.Request
	kind     string
	pathKeys bool
}

// readLookup returns nil if it cannot tell what is asked for.
func readLookup(annotations map[string]string, report *krm.Report) *lookup {
	checkAnnotationNames(annotations, report)
	kind, known := readType(annotations, report)
	text, path := readEither(annotations, ref.AnnotationPrefix+ref.NameAnnotation, ref.LegacyAnnotationPrefix+ref.NameAnnotation, report)
	if !known {
		return nil
	}
	l := &lookup{path: path, kind: kind, pathKeys: readPathKeys(annotations, kind, report)}
	parse := store.ParseName
	if l.request.Directory = kind == typeDirectory; l.request.Directory {
		parse = store.ParsePath
	}
	var err error
	if l.request.Name, err = parse(text); err != nil {
		report.Errorf(path, "%v", err)
		return nil
	}
	return l
}

func readType(annotations map[string]string, report *krm.Report) (kind string, known bool) {
	kinds := []string{typeString, typeSecureString, typeStringList, typeDirectory}
	kind, path := readEither(annotations, ref.AnnotationPrefix+ref.TypeAnnotation, ref.LegacyAnnotationPrefix+ref.TypeAnnotation, report)
	if kind = cmp.Or(kind, typeString); slices.Contains(kinds, kind) {
		return kind, true
	}
	report.Errorf(path, "unknown type %q; %s", kind, suggestOneOf(kind, kinds))
	return "", false
}

func readPathKeys(annotations map[string]string, kind string, report *krm.Report) bool {
	path := annotationsPath.Key(api.DirectoryKeysAnnotation)
	value, set := annotations[api.DirectoryKeysAnnotation]
	switch {
	case set && value != "path" && value != "basename":
		report.Errorf(path, "unknown value %q; use basename or path", value)
	case set && kind != typeDirectory:
		report.Warnf(path, "this has no effect unless the type is Directory; remove it")
	}
	return value == "path"
}

func readRole(annotations map[string]string, report *krm.Report) string {
	role, path := readEither(annotations, roleAnnotation, legacyRoleAnnotation, report)
	if err := store.CheckRole(role); err != nil && role != "" {
		report.Errorf(path, "%v", err)
		return ""
	}
	return role
}

// readEither returns the value of an annotation that has two spellings.
func readEither(annotations map[string]string, current, legacy string, report *krm.Report) (string, *field.Path) {
	value, isSet := annotations[current]
	old, isOldSet := annotations[legacy]
	if isOldSet && !isSet {
		return old, annotationsPath.Key(legacy)
	}
	if isOldSet && old != value {
		report.Errorf(annotationsPath.Key(legacy), "this differs from %s, and aws-ssm would pick either; keep one", current)
	}
	return value, annotationsPath.Key(current)
}

func checkAnnotationNames(annotations map[string]string, report *krm.Report) {
	for key := range annotations {
		if name, ours := cutAnnotationPrefix(key); ours && !slices.Contains(knownAnnotations, name) {
			report.Errorf(annotationsPath.Key(key), "unknown annotation; %s", suggestOneOf(name, knownAnnotations))
		}
	}
}

// warnOfIdleAnnotations is for a Secret that has no name annotation.
func warnOfIdleAnnotations(annotations map[string]string, report *krm.Report) {
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		if _, ours := cutAnnotationPrefix(key); ours {
			report.Warnf(annotationsPath.Key(key), "this has no effect without %s; add that, or remove this", ref.AnnotationPrefix+ref.NameAnnotation)
			return
		}
	}
}

func cutAnnotationPrefix(key string) (name string, ours bool) {
	if name, ours = strings.CutPrefix(key, ref.AnnotationPrefix); ours {
		return name, true
	}
	return strings.CutPrefix(key, ref.LegacyAnnotationPrefix)
}

// isOperatorAnnotation reports whether an annotation is aws-ssm's. On the
// unsealed Secret, it would set a leftover operator against the controller.
func isOperatorAnnotation(key string) bool {
	_, ours := cutAnnotationPrefix(key)
	return ours || key == roleAnnotation || key == legacyRoleAnnotation
}

func suggestOneOf(word string, choices []string) string {
	if nearest, ok := suggest.Nearest(word, choices); ok {
		return "did you mean " + nearest + "?"
	}
	return "use one of " + strings.Join(choices, ", ")
}
