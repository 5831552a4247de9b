package ssm

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/seal"
)

var plainSecretsPath = field.NewPath("spec", "sealing", "plainSecrets")

func (r *run) checkPlainSecretsSetting() {
	choices := []string{seal.AllowPlain, seal.SealPlain, seal.RefusePlain}
	if value := r.cfg.Sealing.PlainSecrets; value != "" && !slices.Contains(choices, value) {
		r.cfg.Errorf(plainSecretsPath, "unknown value %q; %s", value, suggestOneOf(value, choices))
	}
}

// refusesInFolder reports whether nobody has said that a Secret's values may be committed.
func (r *run) refusesInFolder(o *krm.Object) bool {
	return r.cfg.ToFolder && r.cfg.Sealing.PlainSecrets == "" && o.Annotations[api.SealAnnotation] != "false"
}

// checkUnsealed is for a Secret that passes through as it is.
func (r *run) checkUnsealed(s *source) {
	switch {
	case s.written.NamesParameters:
		s.report.Errorf(nil, "this names parameters but is encrypted with SOPS, so nothing would resolve them; "+
			"move them to a Secret of their own, %s", mereTextCure)
	case s.written.Exposed && r.cfg.Sealing.PlainSecrets == seal.RefusePlain:
		s.report.Errorf(nil, "sealing.plainSecrets refuses a Secret whose values would be printed; "+
			`replace them with references, or set the annotation %s: "true"`, api.SealAnnotation)
	case s.written.Exposed && r.refusesInFolder(s.object):
		r.RenderFindings.On(s.object).Errorf(nil, "this Secret's values would be written in the clear, into a folder "+
			`that is made to be committed; set sealing.plainSecrets: seal, or the annotation %s: "true", `+
			`or "false" if they are no secret`, api.SealAnnotation)
	case s.object.Annotations[api.RollAnnotation] == "true":
		s.report.Errorf(rollPath, `this has no effect unless precast seals the Secret; set the annotation %s: "true"`,
			api.SealAnnotation)
	}
}
