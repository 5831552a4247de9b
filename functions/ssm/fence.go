package ssm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/store"
)

const namespaceVariable = "{namespace}"

// fence is a setting that lists the prefixes under which names may be read.
type fence struct {
	setting string
	// prefixes may hold namespaceVariable.
	prefixes []string
}

// readFence takes check to say what is wrong with one prefix.
func readFence(prefixes []string, path *field.Path, check func(string) error, complain complaint) *fence {
	f := &fence{setting: strings.TrimPrefix(path.String(), "spec.")}
	for i, prefix := range prefixes {
		f.prefixes = append(f.prefixes, strings.TrimSpace(prefix))
		if err := check(inNamespace(prefix, "any")); err != nil {
			complain(path.Index(i), "%v", err)
		}
	}
	return f
}

// readOwnFence is readFence for a setting that may hold variables. It returns nil if that is not set,
// or if there is an error.
func readOwnFence(
	cfg *config.Config, prefixes []string, path *field.Path, check func(string) error, complain complaint,
) *fence {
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
				complain(path.Index(i), "%v", err)
				return nil
			}
		}
		expanded[i] = strings.Join(parts, namespaceVariable)
	}
	return readFence(expanded, path, check, complain)
}

// inNamespace leaves the variable in place if there is no namespace, so that the text matches nothing.
func inNamespace(text, namespace string) string {
	return strings.ReplaceAll(strings.TrimSpace(text), namespaceVariable, cmp.Or(namespace, namespaceVariable))
}

// refusal returns "" if the request lies under a prefix, and otherwise the name and the cure.
func (f *fence) refusal(request store.Request, namespace string) string {
	prefixes := make([]string, len(f.prefixes))
	for i, prefix := range f.prefixes {
		prefixes[i] = inNamespace(prefix, namespace)
	}
	switch {
	case slices.ContainsFunc(prefixes, request.IsUnder):
		return ""
	case len(prefixes) == 0:
		return fmt.Sprintf("%s; have a prefix added to %s, which is empty", request.Name, f.setting)
	}
	return fmt.Sprintf("%s; use a name under %s", request.Name, strings.Join(prefixes, " or "))
}

// checkRequest reports a request that a shared renderer's limits or the repository's own fences refuse.
// The request has the name that will be sent, and namespace is that of the object that asks.
func (s *settings) checkRequest(report *krm.Report, path *field.Path, request store.Request, namespace string) {
	if s.limits != nil {
		if err := s.limits.allow(request); err != nil {
			report.Errorf(path, "this renderer's limits %v", err)
			return
		}
	}
	if own := s.allow[request.Name.Service()]; own != nil {
		if refusal := own.refusal(request, namespace); refusal != "" {
			report.Errorf(path, "%s does not allow %s", own.setting, refusal)
		}
	}
}
