package ssm

import (
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/secret/store"
	paramstore "github.com/precast-krm/precast/internal/secret/store/ssm"
)

var (
	selectorPath = field.NewPath("spec", "ssm", "labelSelector")
	seedPath     = field.NewPath("spec", "sealing", "seed")
)

// settings are the function's own, parsed.
type settings struct {
	scope seal.Scope
	aws   paramstore.AWS
	// seed and limits are nil unless they are set.
	seed   *store.Request
	limits *limits
}

// complaint reports a bad setting.
type complaint func(path *field.Path, format string, args ...any)

func readSettings(cfg *config.Config, findings *krm.Findings) settings {
	complain := func(path *field.Path, format string, args ...any) {
		findings.On(cfg.Source(path)).Errorf(path, format, args...)
	}
	s := settings{aws: paramstore.New(cfg.SSM, cfg.Progress, complain)}
	s.scope = seal.DefaultScope(cfg, findings)
	if _, err := labels.Parse(cfg.SSM.LabelSelector); err != nil {
		complain(selectorPath, "%q is not a label selector; write it as for kubectl -l, as in team=shop,tier!=test",
			cfg.SSM.LabelSelector)
	}
	s.seed = readSeedName(cfg.Sealing.Seed, complain)
	s.limits = readLimits(cfg, s.seed, complain)
	return s
}

func readSeedName(text string, complain complaint) *store.Request {
	if text == "" {
		return nil
	}
	name, err := store.ParseName(text)
	if err != nil {
		complain(seedPath, "this names the parameter that holds the seed, and %v", err)
		return nil
	}
	return &store.Request{Name: name}
}
