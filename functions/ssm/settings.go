package ssm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/store/awsstore"
	"github.com/precast-krm/precast/internal/store/lock"
)

var (
	selectorPath       = field.NewPath("spec", "ssm", "labelSelector")
	allowPath          = field.NewPath("spec", "ssm", "allow")
	allowSecretsPath   = field.NewPath("spec", "secretsManager", "allow")
	regionPath         = field.NewPath("spec", "ssm", "region")
	parametersFilePath = field.NewPath("spec", "ssm", "parametersFile")
	plainPath          = field.NewPath("spec", "ssm", "plain")
	plainSecretsPath   = field.NewPath("spec", "sealing", "plainSecrets")
	limitsPath         = field.NewPath("spec", "limits")
	rolesPath          = limitsPath.Child("roles")
)

func (r *run) readSettings() {
	cfg := r.cfg
	r.aws = awsstore.New(cfg.SSM, cfg.Progress, cfg.Errorf)
	r.scope = seal.DefaultScope(cfg)
	if _, err := labels.Parse(cfg.SSM.LabelSelector); err != nil {
		cfg.Errorf(selectorPath, "%q is not a label selector; write it as for kubectl -l, as in team=shop,tier!=test",
			cfg.SSM.LabelSelector)
	}
	choices := []string{seal.AllowPlain, seal.SealPlain, seal.RefusePlain}
	if value := cfg.Sealing.PlainSecrets; value != "" && !slices.Contains(choices, value) {
		cfg.Errorf(plainSecretsPath, "unknown value %q; %s", value, suggestOneOf(value, choices))
	}
	r.lock = readLock(cfg, r.Findings)
	r.readSeed()
	if cfg.Limits != nil {
		r.readLimits()
	}
	if len(cfg.SSM.Plain) > 0 {
		r.plain = readOwnAllowList(cfg, cfg.SSM.Plain, plainPath, store.CheckPrefix)
		if cfg.Limits != nil && !cfg.IsShared(plainPath) {
			cfg.Errorf(plainPath, "under limits, only the file that PRECAST_CONFIG names may set this; move it there")
		}
	}
	r.allow = map[store.Service]*allowList{
		store.ParameterStore: readOwnAllowList(cfg, cfg.SSM.Allow, allowPath, store.CheckPrefix),
		store.SecretsManager: readOwnAllowList(cfg, cfg.SecretsManager.Allow, allowSecretsPath, store.CheckSecretPrefix),
	}
}

// readLock returns the lock that the settings name. It returns nil if they name none, or if there is an error.
func readLock(cfg *config.Config, findings *krm.Findings) *lock.Lock {
	if cfg.SSM.LockFile == "" {
		return nil
	}
	l, err := lock.Read(cfg.SSM.LockFile)
	findings.AddFileError(cfg.SSM.LockFile, err)
	return l
}

func (r *run) readSeed() {
	cfg := r.cfg
	name, err := ref.Variables(cfg.VariablesFor(config.SeedPath)).Name(cfg.Sealing.Seed)
	switch {
	case cfg.Sealing.Seed == "":
	case strings.Contains(cfg.Sealing.Seed, namespaceVariable):
		cfg.Errorf(config.SeedPath, "one seed serves every namespace, so its name cannot hold {namespace}; remove that")
	case err != nil:
		cfg.Errorf(config.SeedPath, "this names the parameter that holds the seed, and %v", err)
	default:
		r.seed = new(r.newAsker(cfg.Source(config.SeedPath)))
		r.seed.reads = []read{{Request: store.Request{Name: name}, path: config.SeedPath}}
		if cfg.IsShared(config.SeedPath) {
			r.seed.lock = nil // no repository may choose its version
		}
		if cfg.Limits != nil && !cfg.IsShared(regionPath) {
			r.seed.region = "" // a repository could pick one in which it knows the seed
		}
	}
}

// readLimits reads what confines one app of a shared renderer. What the limits do not list is refused.
func (r *run) readLimits() {
	cfg := r.cfg
	if cfg.SSM.ParametersFile != "" && !cfg.IsShared(parametersFilePath) && cfg.Source(parametersFilePath).File != "" {
		cfg.Errorf(parametersFilePath, "under limits, a repository cannot put a file in place of AWS, "+
			"as it would choose the seed; remove this, and pass --parameters where you test")
	}
	r.limits = map[store.Service]*allowList{
		store.ParameterStore: readAllowList(cfg, cfg.Limits.Parameters, limitsPath.Child("parameters"), store.CheckPrefix),
		store.SecretsManager: readAllowList(cfg, cfg.Limits.Secrets, limitsPath.Child("secrets"), store.CheckSecretPrefix),
	}
	if len(validation.IsDNS1123Label(cfg.AppNamespace)) == 0 {
		r.appNamespace = cfg.AppNamespace
	}
	for i, role := range cfg.Limits.Roles {
		cfg.Report(rolesPath).Check(rolesPath.Index(i), store.CheckRole(inNamespace(role, "any")))
	}
}

// checkReads reports all that the settings do not let a source do. Each request has the name that will be sent.
func (r *run) checkReads(s *source) {
	isConfined := r.limits != nil && !r.cfg.Limits.AnyNamespace
	switch {
	case r.cfg.StrayPath != "":
		s.report.Errorf(nil, "%s lies outside every environment, so this would skip their locks and certificates; "+
			"render an environment, or choose its settings with --config", r.cfg.StrayPath)
		return
	case r.limits == nil && r.cfg.UnderArgoCD && !r.cfg.SSM.Offline:
		s.report.Errorf(nil, "Argo CD reads as one AWS identity for every app, so nothing is read until limits say "+
			"what may be; set them in the file that PRECAST_CONFIG names, as in "+
			`limits: {parameters: ["/{namespace}/"]}, or for one team `+
			`limits: {parameters: ["/"], secrets: ["*"], anyNamespace: true}`)
		return
	case isConfined && r.appNamespace == "":
		s.report.Errorf(nil, "this renderer's limits need the app's namespace; "+
			"give the Application a destination namespace, or pass --namespace")
		return
	case isConfined && s.object.ID.Namespace != r.appNamespace:
		s.report.Errorf(namespacePath,
			"this renderer's limits let this app seal only for the namespace %s; move the Secret there", r.appNamespace)
	}
	if isConfined && s.isSecret() && s.sealed.Scope() == seal.ClusterWide {
		s.report.Errorf(annotationsPath.Key(seal.ClusterWide.Annotation()),
			"this renderer's limits refuse the scope %s; use %s or %s", seal.ClusterWide, seal.Strict, seal.NamespaceWide)
	}
	for _, read := range s.reads {
		own := r.allow[read.Name.Service()]
		s.report.Check(read.path, cmp.Or(r.checkLimits(read.Request), own.check(read.Request, s.object.ID.Namespace)))
		if read.ExternalID != "" && read.Role == "" {
			s.report.Errorf(read.path, "external_id is for assuming a role; add role_arn, or remove it")
		}
	}
}

// checkLimits allows all if there are none.
func (r *run) checkLimits(request store.Request) error {
	if r.limits == nil {
		return nil
	}
	if err := r.limits[request.Name.Service()].check(request, r.appNamespace); err != nil {
		return fmt.Errorf("this renderer's %w", err)
	}
	isItsRole := func(role string) bool { return inNamespace(role, r.appNamespace) == request.Role }
	switch {
	case r.reachesSeed(request):
		return errors.New("this renderer's limits keep the sealing seed out of Secrets, and this would read it; " +
			"name something else")
	case request.Role != "" && !slices.ContainsFunc(r.cfg.Limits.Roles, isItsRole):
		return fmt.Errorf("this renderer's limits do not allow the role %s; remove it, or have it added to limits.roles",
			request.Role)
	case request.Profile != "":
		return errors.New("this renderer's limits do not allow choosing a profile; remove that option")
	}
	return nil
}

// reachesSeed looks at paths alone, so no version, region or account gets around it.
func (r *run) reachesSeed(request store.Request) bool {
	if r.seed == nil {
		return false
	}
	name := r.seed.reads[0].Name
	if request.Name.IsSecret() {
		secret, forwarded := name.Forwarded()
		// An ARN has more characters after the name.
		return forwarded && strings.HasPrefix(strings.TrimPrefix(request.Name.Path(), "/"), secret.Path())
	}
	return request.Name.Path() == name.Path() || request.Directory && request.Name.Holds(name.Path())
}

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
		cfg.Report(path).Check(path.Index(i), check(inNamespace(prefix, "any")))
	}
	return l
}

// readOwnAllowList is readAllowList for a setting that may hold variables. It returns nil if that is not set,
// or if there is an error.
func readOwnAllowList(cfg *config.Config, prefixes []string, path *field.Path, check func(string) error) *allowList {
	if prefixes == nil {
		return nil
	}
	variables := ref.Variables(cfg.VariablesFor(path))
	for i, prefix := range prefixes {
		// The namespace is each Secret's own, so it is filled in later.
		if _, err := variables.In("any").Expand(prefix); err != nil {
			cfg.Errorf(path.Index(i), "%v", err)
			return nil
		}
	}
	return readAllowList(cfg, krm.Map(prefixes, variables.Show), path, check)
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
	prefixes := krm.Map(l.prefixes, func(prefix string) string { return inNamespace(prefix, namespace) })
	switch {
	case slices.ContainsFunc(prefixes, request.IsUnder):
		return nil
	case len(prefixes) == 0:
		return fmt.Errorf("%s is empty, so it does not allow %s; have a prefix added there", l.setting, request.Name)
	}
	return fmt.Errorf("%s does not allow %s; use a name under %s", l.setting, request.Name, strings.Join(prefixes, " or "))
}
