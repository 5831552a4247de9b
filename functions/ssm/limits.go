package ssm

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/store"
)

var limitsPath = field.NewPath("spec", "limits")

// limits confine one app of a shared renderer. What they do not list is refused.
type limits struct {
	// namespace is empty if the app has none, and then nothing is allowed.
	namespace string
	fences    map[store.Service]*fence
	roles     []string
	seed      *store.Request
}

func readLimits(cfg *config.Config, seed *store.Request, complain complaint) *limits {
	if cfg.Limits == nil {
		return nil
	}
	l := &limits{seed: seed, fences: map[store.Service]*fence{
		store.ParameterStore: readFence(cfg.Limits.Parameters, limitsPath.Child("parameters"), store.CheckPrefix, complain),
		store.SecretsManager: readFence(cfg.Limits.Secrets, limitsPath.Child("secrets"), store.CheckSecretPrefix, complain),
	}}
	if len(validation.IsDNS1123Label(cfg.AppNamespace)) == 0 {
		l.namespace = cfg.AppNamespace
	}
	for i, role := range cfg.Limits.Roles {
		if err := store.CheckRole(inNamespace(role, "any")); err != nil {
			complain(limitsPath.Child("roles").Index(i), "%v", err)
		}
		l.roles = append(l.roles, inNamespace(role, l.namespace))
	}
	return l
}

// checkReads reports all that the settings do not let a source do.
func (r *run) checkReads(s *source) {
	if l := r.settings.limits; l != nil && !l.check(s) {
		return
	}
	for path, request := range s.requests() {
		r.settings.checkRequest(s.report, path, request, s.object.ID.Namespace)
	}
}

// check reports whether it makes sense to go on to the source's requests.
func (l *limits) check(s *source) bool {
	if l.namespace == "" {
		s.report.Errorf(nil, "this renderer's limits need the app's namespace; "+
			"give the Application a destination namespace, or pass --namespace")
		return false
	}
	if s.object.ID.Namespace != l.namespace {
		s.report.Errorf(namespacePath,
			"this renderer's limits let this app seal only for the namespace %s; move the Secret there", l.namespace)
	}
	if s.isSecret() && s.sealed.Scope() == seal.ClusterWide {
		s.report.Errorf(annotationsPath.Key(seal.ClusterWide.Annotation()),
			"this renderer's limits refuse the scope %s; use %s or %s", seal.ClusterWide, seal.Strict, seal.NamespaceWide)
	}
	return true
}

func (l *limits) allow(request store.Request) error {
	switch refusal := l.fences[request.Name.Service()].refusal(request, l.namespace); {
	case refusal != "":
		return errors.New("do not allow " + refusal)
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
	if request.Name.IsSecret() {
		secret, forwarded := name.Forwarded()
		// An ARN has more characters after the name.
		return forwarded && strings.HasPrefix(strings.TrimPrefix(request.Name.Path(), "/"), secret.Path())
	}
	return request.Name.Path() == name.Path() || request.Directory && request.Name.Holds(name.Path())
}
