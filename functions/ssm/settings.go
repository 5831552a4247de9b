package ssm

import (
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/store/awsstore"
)

var (
	selectorPath       = field.NewPath("spec", "ssm", "labelSelector")
	allowPath          = field.NewPath("spec", "ssm", "allow")
	allowSecretsPath   = field.NewPath("spec", "secretsManager", "allow")
	regionPath         = field.NewPath("spec", "ssm", "region")
	parametersFilePath = field.NewPath("spec", "ssm", "parametersFile")
	seedPath           = field.NewPath("spec", "sealing", "seed")
)

// settings are the function's own, parsed.
type settings struct {
	scope seal.Scope
	aws   awsstore.AWS
	// seed and limits are nil unless they are set.
	seed   *store.Request
	limits *limits
	// plain is nil unless a ConfigMap may have some parameters in the clear.
	plain *allowList
	// allow has the repository's own list for each service, or nil.
	allow map[store.Service]*allowList
}

func readSettings(cfg *config.Config, findings *krm.Findings) settings {
	s := settings{aws: awsstore.New(cfg.SSM, cfg.Progress, cfg.Errorf)}
	s.scope = seal.DefaultScope(cfg, findings)
	if _, err := labels.Parse(cfg.SSM.LabelSelector); err != nil {
		cfg.Errorf(selectorPath, "%q is not a label selector; write it as for kubectl -l, as in team=shop,tier!=test",
			cfg.SSM.LabelSelector)
	}
	s.seed = readSeedName(cfg)
	s.limits = readLimits(cfg, s.seed)
	s.plain = readPlain(cfg)
	s.allow = map[store.Service]*allowList{
		store.ParameterStore: readOwnAllowList(cfg, cfg.SSM.Allow, allowPath, store.CheckPrefix),
		store.SecretsManager: readOwnAllowList(cfg, cfg.SecretsManager.Allow, allowSecretsPath, store.CheckSecretPrefix),
	}
	return s
}

// readSeedName returns nil if no seed is set, or if there is an error.
func readSeedName(cfg *config.Config) *store.Request {
	name, err := ref.Variables(cfg.VariablesFor(seedPath)).Name(cfg.Sealing.Seed)
	switch {
	case cfg.Sealing.Seed == "":
	case strings.Contains(cfg.Sealing.Seed, namespaceVariable):
		cfg.Errorf(seedPath, "one seed serves every namespace, so its name cannot hold %s; remove that", namespaceVariable)
	case err != nil:
		cfg.Errorf(seedPath, "this names the parameter that holds the seed, and %v", err)
	default:
		return &store.Request{Name: name}
	}
	return nil
}
