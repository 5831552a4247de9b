package ssm

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/seal"
)

var plainSecretsPath = field.NewPath("spec", "sealing", "plainSecrets")

func (r *run) checkPlainSecretsSetting() {
	choices := []string{seal.AllowPlain, seal.SealPlain, seal.RefusePlain}
	if value := r.cfg.Sealing.PlainSecrets; value != "" && !slices.Contains(choices, value) {
		r.Findings.On(r.cfg.Source(plainSecretsPath)).Errorf(plainSecretsPath, "unknown value %q; %s",
			value, suggestOneOf(value, choices))
	}
}

// checkUnsealed is for a Secret that passes through as it is.
func (r *run) checkUnsealed(s *source) {
	switch {
	case s.written.NamesParameters:
		s.report.Warnf(nil, "this names parameters but is encrypted with SOPS, so it is left as it is; "+
			"move those entries to a Secret of their own")
		return
	case s.written.Exposed && r.cfg.Sealing.PlainSecrets == seal.RefusePlain:
		s.report.Errorf(nil, "sealing.plainSecrets refuses a Secret whose values would be printed; "+
			`replace them with references, or set the annotation %s: "true"`, api.SealAnnotation)
	case s.object.Annotations[api.RollAnnotation] == "true":
		s.report.Warnf(rollPath, `this has no effect unless precast seals the Secret; set the annotation %s: "true"`,
			api.SealAnnotation)
	}
	for _, e := range s.written.Written {
		if err := ref.OtherBackend(e.Text.Reveal()); err != nil && !seal.IgnoresReferences(s.object) {
			s.report.Notef(e.Path, "%v", err)
		}
	}
}
