package ssm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/secret/store"
)

var limitsPath = field.NewPath("spec", "limits")

// limits confine one app of a shared renderer. What they do not list is refused.
type limits struct {
	// namespace is empty if the app has none, and then nothing is allowed.
	namespace string
	prefixes  []string
	roles     []string
	seed      *store.Request
}

func readLimits(cfg *config.Config, seed *store.Request, complain complaint) *limits {
	if cfg.Limits == nil {
		return nil
	}
	l := &limits{seed: seed}
	if len(validation.IsDNS1123Label(cfg.AppNamespace)) == 0 {
		l.namespace = cfg.AppNamespace
	}
	// Without a namespace, the limits are still checked for mistakes.
	expand := strings.NewReplacer("{namespace}", cmp.Or(l.namespace, "none")).Replace
	for i, text := range cfg.Limits.Parameters {
		l.prefixes = append(l.prefixes, expand(strings.TrimSpace(text)))
		if err := store.CheckPrefix(l.prefixes[i]); err != nil {
			complain(limitsPath.Child("parameters").Index(i), "%v", err)
		}
	}
	for i, role := range cfg.Limits.Roles {
		if err := store.CheckRole(expand(role)); err != nil {
			complain(limitsPath.Child("roles").Index(i), "%v", err)
		}
		l.roles = append(l.roles, expand(role))
	}
	return l
}

func (l *limits) check(s *source) {
	if l.namespace == "" {
		s.report.Errorf(nil, "this renderer's limits need the app's namespace; "+
			"give the Application a destination namespace, or pass --namespace")
		return
	}
	if s.object.ID.Namespace != l.namespace {
		s.report.Errorf(namespacePath,
			"this renderer's limits let this app seal only for the namespace %s; move the Secret there", l.namespace)
	}
	if s.sealed.Scope() == seal.ClusterWide {
		s.report.Errorf(annotationsPath.Key(seal.ClusterWide.Annotation()),
			"this renderer's limits refuse the scope %s; use %s or %s", seal.ClusterWide, seal.Strict, seal.NamespaceWide)
	}
	for path, request := range s.requests() {
		if err := l.allow(request); err != nil {
			s.report.Errorf(path, "this renderer's limits %v", err)
		}
	}
}

func (l *limits) allow(request store.Request) error {
	switch {
	case !slices.ContainsFunc(l.prefixes, request.IsUnder):
		return fmt.Errorf("do not allow %s; %s", request.Name, l.describePrefixes())
	case l.seed != nil && reaches(request, l.seed.Name):
		return errors.New("keep the sealing seed out of Secrets, and this would read it; name something else")
	case request.Role != "" && !slices.Contains(l.roles, request.Role):
		return fmt.Errorf("do not allow the role %s; remove it, or have it added to limits.roles", request.Role)
	case request.Profile != "":
		return errors.New("do not allow choosing a profile; remove that option")
	}
	return nil
}

// reaches looks at paths alone, so no version, region or account gets around it.
func reaches(request store.Request, name store.Name) bool {
	return request.Name.Path() == name.Path() || request.Directory && request.Name.Holds(name.Path())
}

func (l *limits) describePrefixes() string {
	if len(l.prefixes) == 0 {
		return "have a prefix added to limits.parameters, which is empty"
	}
	return "use a name under " + strings.Join(l.prefixes, " or ")
}
