package migrate

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	settings "github.com/precast-krm/precast/api/settings/v1alpha1"
	"github.com/precast-krm/precast/functions/egress"
)

// programSettings are the environment and the arguments of a Deployment's program.
type programSettings struct {
	env  map[string]string
	args []string
	// secrets are the Secrets from which it takes more variables. They are never read.
	secrets []string
}

// settingsOf reads the container that runs an operator, or else the first.
func (s *survey) settingsOf(op *operator, deployment *object) programSettings {
	containers := containersOf(deployment)
	i := slices.IndexFunc(containers, func(c *object) bool {
		return op.isImageOf(c) || c.text("name") == "manager" || c.text("name") == op.name
	})
	container := decode[corev1.Container](containers[max(i, 0)])
	p := programSettings{env: map[string]string{}, args: slices.Concat(container.Command, container.Args)}
	configMap := func(name string) *object {
		return view{s.live, s.saved}.get(configMapKind.id(deployment.GetNamespace(), name))
	}
	for _, source := range container.EnvFrom {
		if source.SecretRef != nil {
			p.secrets = append(p.secrets, source.SecretRef.Name)
		} else if source.ConfigMapRef != nil {
			values := configMap(source.ConfigMapRef.Name)
			for _, key := range values.keys("data") {
				p.env[source.Prefix+key] = values.text("data", key)
			}
		}
	}
	for _, variable := range container.Env {
		from := variable.ValueFrom
		switch {
		case from == nil:
			p.env[variable.Name] = variable.Value
		case from.ConfigMapKeyRef != nil:
			p.env[variable.Name] = configMap(from.ConfigMapKeyRef.Name).text("data", from.ConfigMapKeyRef.Key)
		case from.SecretKeyRef != nil:
			p.secrets = append(p.secrets, from.SecretKeyRef.Name)
		}
	}
	return p
}

// flagOr returns the value of a flag in any of the forms of Go's flag package. Alone, a flag is "true".
func (p programSettings) flagOr(name, otherwise string) string {
	for i, arg := range slices.Backward(p.args) {
		given, value, inline := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		switch {
		case given != name || !strings.HasPrefix(arg, "-"):
			continue
		case !inline && (i+1 == len(p.args) || strings.HasPrefix(p.args[i+1], "-")):
			return "true"
		case !inline:
			value = p.args[i+1]
		}
		for variable, text := range p.env {
			value = strings.ReplaceAll(value, "$("+variable+")", text)
		}
		return value
	}
	return otherwise
}

func (p programSettings) labelSelector() string {
	return p.flagOr("label-selector", p.env["K8S_LABEL_SELECTOR"])
}

// carryOver returns the settings under which precast does as the operators do.
func (s *survey) carryOver() settings.PrecastSpec {
	var spec settings.PrecastSpec
	for _, op := range []*operator{egressOperator, awsSSM} {
		deployments := s.deployments[op]
		if len(deployments) == 0 {
			continue
		}
		p := s.settingsOf(op, deployments[0])
		if op == awsSSM {
			spec.SSM.Region = p.flagOr("region", cmp.Or(p.env["AWS_REGION"], "us-west-2"))
			spec.SSM.LabelSelector = p.labelSelector()
			s.note("precast.yaml", "sealing needs the Sealed Secrets controller's certificate, and a seed",
				"Set sealing.certificateFile and sealing.seed, and give whoever renders ssm:GetParameters too")
		} else {
			spec.Egress = s.egressSettings(p)
		}
		if len(p.secrets) > 0 {
			s.note(deployments[0], "the variables that it takes from the Secret "+join(p.secrets)+" are not carried over", "")
		}
		for _, other := range deployments[1:] {
			s.note(other, "its settings are not carried over; those of "+deployments[0].String()+" are", "")
		}
	}
	return spec
}

func (s *survey) egressSettings(p programSettings) settings.Egress {
	e := settings.Egress{Image: p.env["ENVOY_IMAGE"], ServiceTopology: p.env["ENABLE_SERVICE_TOPOLOGY_MODE"] == "true"}
	e.PodDisruptionBudgets, _ = strconv.ParseBool(p.flagOr("enable-pod-disruption-budgets", "false"))
	if egress.IsTooOld(e.Image) {
		s.note("precast.yaml", "ENVOY_IMAGE is not carried over: "+e.Image+" would refuse precast's config",
			"Set egress.image if you cannot pull the default")
		e.Image = ""
	}
	e.NodeSelector, e.Tolerations = p.placement()
	if p.env["ENABLE_POD_TOPOLOGY_SPREAD"] == "true" {
		e.TopologySpread = settings.TopologySpread{Zone: p.spread("ZONE"), Hostname: p.spread("HOSTNAME")}
	}
	return e
}

// placement returns where egress-operator puts a gateway's pods.
func (p programSettings) placement() (nodeSelector map[string]string, tolerations []corev1.Toleration) {
	if key, value, set := p.pair("NODE_SELECTOR"); set {
		nodeSelector = map[string]string{key: value}
	}
	if key, value, set := p.pair("TAINT_TOLERATION"); set {
		tolerations = []corev1.Toleration{{Key: key, Value: value, Effect: corev1.TaintEffectNoSchedule}}
	}
	return nodeSelector, tolerations
}

func (p programSettings) pair(prefix string) (key, value string, set bool) {
	key, hasKey := p.env[prefix+"_KEY"]
	value, hasValue := p.env[prefix+"_VALUE"]
	return key, value, hasKey && hasValue
}

func (p programSettings) spread(over string) *settings.Spread {
	prefix := "POD_TOPOLOGY_" + over
	text, set := p.env[prefix+"_MAX_SKEW"]
	if !set {
		return nil
	}
	skew, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		skew = 1 // as the operator has it
	}
	return &settings.Spread{
		MaxSkew:           new(int32(skew)),
		TopologyKey:       p.env[prefix+"_MAX_SKEW_KEY"],
		WhenUnsatisfiable: corev1.UnsatisfiableConstraintAction(p.env[prefix+"_WHEN_UNSATISFIABLE"]),
	}
}
