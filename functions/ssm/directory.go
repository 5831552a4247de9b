package ssm

import (
	"fmt"
	"path"
	"strings"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/store"
)

// directoryEntries returns an entry for each parameter under a path.
func (l *lookup) directoryEntries(parameters []store.Parameter) (map[string]secret.Value, []error) {
	entries, owners := map[string]secret.Value{}, map[string]string{}
	var errs []error
	for _, p := range parameters {
		switch key := l.directoryKey(p); {
		case !isValidKey(key):
			errs = append(errs, fmt.Errorf("%s gives a key that is too long or starts with two dots; rename it", p.Path))
		case owners[key] != "":
			errs = append(errs, fmt.Errorf("%s and %s both give the key %s; %s", owners[key], p.Path, key, l.collisionCure()))
		default:
			entries[key], owners[key] = p.Value, p.Path
		}
	}
	return entries, errs
}

func (l *lookup) directoryKey(p store.Parameter) string {
	if !l.pathKeys {
		return path.Base(p.Path)
	}
	relative := strings.TrimPrefix(strings.TrimPrefix(p.Path, l.request.Name.Path()), "/")
	return strings.ReplaceAll(relative, "/", "_")
}

func (l *lookup) collisionCure() string {
	if l.pathKeys {
		return "rename one"
	}
	return "rename one, or set the annotation " + api.DirectoryKeysAnnotation + ": path"
}
