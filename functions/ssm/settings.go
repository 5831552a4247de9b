package ssm

import (
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/store/awsstore"
)

var (
	selectorPath     = field.NewPath("spec", "ssm", "labelSelector")
	allowPath        = field.NewPath("spec", "ssm", "allow")
	allowSecretsPath = field.NewPath("spec", "secretsManager", "allow")
	seedPath         = field.NewPath("spec", "sealing", "seed")
)

// settings are the function's own, parsed.
type settings struct {
	scope seal.Scope
	aws   awsstore.AWS
	// seed and limits are nil unless they are set.
	seed   *store.Request
	limits *limits
	// plain is nil unless a ConfigMap may have some parameters in the clear.
	plain *fence
	// allow has the repository's own fence for each service, or nil.
	allow map[store.Service]*fence
}

// complaint reports a bad setting.
type complaint func(path *field.Path, format string, args ...any)

func readSettings(cfg *config.Config, findings *krm.Findings) settings {
	complain := func(path *field.Path, format string, args ...any) {
		findings.On(cfg.Source(path)).Errorf(path, format, args...)
	}
	s := settings{aws: awsstore.New(cfg.SSM, cfg.Progress, complain)}
	s.scope = seal.DefaultScope(cfg, findings)
	if _, err := labels.Parse(cfg.SSM.LabelSelector); err != nil {
		complain(selectorPath, "%q is not a label selector; write it as for kubectl -l, as in team=shop,tier!=test",
			cfg.SSM.LabelSelector)
	}
	s.seed = readSeedName(cfg, complain)
	s.limits = readLimits(cfg, s.seed, complain)
	s.plain = readPlain(cfg, complain)
	s.allow = map[store.Service]*fence{
		store.ParameterStore: readOwnFence(cfg, cfg.SSM.Allow, allowPath, store.CheckPrefix, complain),
		store.SecretsManager: readOwnFence(cfg, cfg.SecretsManager.Allow, allowSecretsPath,
			store.CheckSecretPrefix, complain),
	}
	return s
}
