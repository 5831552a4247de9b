package ssm

import (
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/store"
)

// NewAWS returns Parameter Store as the settings describe it. It reports those
// that are wrong, and then ok is false.
func NewAWS(cfg *config.Config, findings *krm.Findings) (_ AWS, ok bool) {
	ok = true
	complain := func(setting, format string, args ...any) {
		ok = false
		path := field.NewPath("spec", "ssm", setting)
		findings.On(cfg.Source(path)).Errorf(path, format, args...)
	}
	if err := store.CheckRegion(cfg.SSM.Region); err != nil && cfg.SSM.Region != "" {
		complain("region", "%v", err)
	}
	timeout, _ := time.ParseDuration(cfg.SSM.Timeout)
	if timeout <= 0 && cfg.SSM.Timeout != "" {
		complain("timeout", "%q is not a length of time; write one such as 45s or 2m", cfg.SSM.Timeout)
	}
	return AWS{Region: cfg.SSM.Region, Timeout: timeout, Progress: cfg.Progress}, ok
}
