package ssm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/store"
)

const namespaceVariable = "{namespace}"

// allowList is a setting that lists the prefixes under which names may be read.
type allowList struct {
	setting string
	// prefixes may hold namespaceVariable.
	prefixes []string
}

// readAllowList takes check to say what is wrong with one prefix.
func readAllowList(cfg *config.Config, prefixes []string, path *field.Path, check func(string) error) *allowList {
	l := &allowList{setting: strings.TrimPrefix(path.String(), "spec."), prefixes: prefixes}
	for i, prefix := range prefixes {
		if err := check(inNamespace(prefix, "any")); err != nil {
			cfg.Errorf(path.Index(i), "%v", err)
		}
	}
	return l
}

// readOwnAllowList is readAllowList for a setting that may hold variables. It returns nil if that is not set,
// or if there is an error.
func readOwnAllowList(cfg *config.Config, prefixes []string, path *field.Path, check func(string) error) *allowList {
	if prefixes == nil {
		return nil
	}
	variables, expanded := ref.Variables(cfg.VariablesFor(path)), make([]string, len(prefixes))
	for i, prefix := range prefixes {
		// The namespace is each Secret's own, so it is filled in later.
		parts := strings.Split(prefix, namespaceVariable)
		for j := range parts {
			var err error
			if parts[j], err = variables.Expand(parts[j]); err != nil {
				cfg.Errorf(path.Index(i), "%v", err)
				return nil
			}
		}
		expanded[i] = strings.Join(parts, namespaceVariable)
	}
	return readAllowList(cfg, expanded, path, check)
}

// inNamespace leaves the variable in place if there is no namespace, so that the text matches nothing.
func inNamespace(text, namespace string) string {
	return strings.ReplaceAll(strings.TrimSpace(text), namespaceVariable, cmp.Or(namespace, namespaceVariable))
}

// check refuses a request that lies under no prefix. A list that is not set allows all.
func (l *allowList) check(request store.Request, namespace string) error {
	if l == nil {
		return nil
	}
	prefixes := make([]string, len(l.prefixes))
	for i, prefix := range l.prefixes {
		prefixes[i] = inNamespace(prefix, namespace)
	}
	switch {
	case slices.ContainsFunc(prefixes, request.IsUnder):
		return nil
	case len(prefixes) == 0:
		return fmt.Errorf("%s is empty, so it does not allow %s; have a prefix added there", l.setting, request.Name)
	}
	return fmt.Errorf("%s does not allow %s; use a name under %s", l.setting, request.Name, strings.Join(prefixes, " or "))
}
