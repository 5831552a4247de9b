package migrate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/precast-krm/precast/api"
	settings "github.com/precast-krm/precast/api/settings/v1alpha1"
	"github.com/precast-krm/precast/functions/egress"
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/secret/seal"
)

// Export prints the settings and the live parents as one stream, or writes them as two files into dir.
func (m *Migration) Export(ctx context.Context, dir string) error {
	s, err := m.survey(ctx)
	if err != nil {
		return err
	}
	precast := settings.Precast{Spec: s.carryOver()}
	precast.APIVersion, precast.Kind, precast.Name = settings.GroupVersion.String(), settings.Kind, "precast"
	settingsText, _ := yaml.Marshal(precast) // It holds only the types of JSON.
	var manifests []byte
	for _, o := range s.exported() {
		manifests = append(manifests, "---\n"+o.yaml()...)
	}
	s.write(m.Log)
	if dir == "" {
		_, err := fmt.Fprintf(m.Out, "# Keep this document apart, as %s.\n%s%s", config.FileName, settingsText, manifests)
		return err
	}
	var made repo.NewFiles
	settingsPath, parentsPath := filepath.Join(dir, config.FileName), filepath.Join(dir, "parents.yaml")
	err = errors.Join(writeOnce(&made, settingsPath, settingsText), writeOnce(&made, parentsPath, manifests))
	if err != nil {
		return errors.Join(err, made.Undo())
	}
	m.printf("Wrote %s and %s.", settingsPath, parentsPath)
	return nil
}

// writeOnce never replaces other contents, which may be the user's edits.
func writeOnce(made *repo.NewFiles, path string, text []byte) error {
	old, err := os.ReadFile(path)
	if err != nil {
		return made.Write(path, text)
	}
	if !bytes.Equal(old, text) {
		return fmt.Errorf("%s exists and differs; choose another folder, or move it away", path)
	}
	return nil
}

func (s *survey) exported() (exported []*object) {
	for _, f := range s.families(s.operators()...) {
		switch {
		case f.parent == nil || s.familyOf(f.parent) != nil: // A backend comes from its front.
		case f.kind != secretKind:
			exported = append(exported, s.exportParent(f))
		case s.isFilledByAWSSSM(f.parent):
			exported = append(exported, s.exportSecret(f.parent))
		}
	}
	if policy := s.live[sharedPolicy]; policy != nil && s.scope.has(egressOperator) {
		exported = append(exported, manifestOf(policy, "spec"))
	}
	return exported
}

func (s *survey) exportSecret(live *object) *object {
	literals := slices.DeleteFunc(live.keys("data"), func(key string) bool {
		manager := managerOf(live, "f:data", "f:"+key)
		return key == seal.OperatorType(live.GetAnnotations()) || manager == awsSSM.name || manager == ""
	})
	if len(literals) > 0 {
		s.note(live, "the entry "+join(literals)+" is not aws-ssm's, and is left out, as no value is printed",
			"Add it to the Secret in your manifests")
	}
	return manifestOf(withoutManagedAnnotation(live), "type", "immutable")
}

// manifestOf returns an object's identity, the metadata that its author wrote, and the given fields.
func manifestOf(live *object, fields ...string) *object {
	o := newObject(live.kind(), live.id())
	for _, part := range []string{"labels", "annotations"} {
		for key, value := range live.mapping("metadata", part) {
			if ours := strings.HasPrefix(key, "precast.dev/"); ours || !host.IsTracking(key) && key != api.ManagedByLabel {
				o.set(value, "metadata", part, key)
			}
		}
	}
	for _, name := range fields {
		if value := live.field(name); value != nil {
			o.Object[name] = runtime.DeepCopyJSONValue(value)
		}
	}
	return o
}

func (s *survey) exportParent(f *family) *object {
	o := manifestOf(f.parent, "spec")
	dropDefaults(o, schemaOf(s.live[f.kind.crd()], f.kind))
	for key, value := range s.pinsOf(f.parent) {
		o.annotate(key, value)
	}
	if _, err := s.keyOf(f.parent); err != nil && f.hasKey() {
		s.note(f.id, "it has no pin, because "+err.Error(), keyCure)
	}
	if len(listedClients(o)) > 0 || len(s.admitted(f).mapping("data")) > 0 {
		o.annotate(api.PrivateAnnotation, "true")
	} else if f.kind == onionKind {
		o.annotate(api.PrivateAnnotation, cmp.Or(o.annotation(api.PrivateAnnotation), "false"))
	}
	if o.field("spec", "control", "secret") != nil {
		// A Secret takes the place of a Tor's written passwords. The plan is blocked until that exists.
		name := f.id.Name + "-control-passwords"
		written, _ := o.field("spec", "control", "secret").([]any)
		references, _ := o.field("spec", "control", "secretRef").([]any)
		for i := range written {
			references = append(references, map[string]any{"name": name, "key": fmt.Sprint("password-", i+1)})
		}
		o.remove("spec", "control", "secret")
		o.set(references, "spec", "control", "secretRef")
		s.note(f.id, "the passwords in spec.control.secret are left out",
			fmt.Sprintf("Put them into the Secret %s, as password-1 and so on", name))
	}
	return o
}

// schemaOf takes a CRD, which may be nil.
func schemaOf(crd *object, k kind) *object {
	return crd.item("name", k.Version, "spec", "versions").part("schema", "openAPIV3Schema")
}

// dropDefaults removes the fields that the API server filled in from the CRD's schema.
func dropDefaults(o, schema *object) {
	for name, value := range o.Object {
		property := schema.part("properties", name)
		if value != nil && reflect.DeepEqual(value, property.field("default")) {
			delete(o.Object, name)
		}
		if fields := o.mapping(name); len(fields) > 0 {
			// An empty mapping that the author wrote, such as emptyDir, has a meaning.
			dropDefaults(fromFields(fields), property)
			if len(fields) == 0 {
				delete(o.Object, name)
			}
		}
		for _, item := range o.items(name) {
			dropDefaults(item, property.part("items"))
		}
	}
}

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
	configMap := func(name string) *object { return s.live[configMapKind.id(deployment.GetNamespace(), name)] }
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
	key, hasKey := p.env["TAINT_TOLERATION_KEY"]
	if value, hasValue := p.env["TAINT_TOLERATION_VALUE"]; hasKey && hasValue {
		e.Tolerations = []corev1.Toleration{{Key: key, Value: value, Effect: corev1.TaintEffectNoSchedule}}
	}
	key, hasKey = p.env["NODE_SELECTOR_KEY"]
	if value, hasValue := p.env["NODE_SELECTOR_VALUE"]; hasKey && hasValue {
		e.NodeSelector = map[string]string{key: value}
	}
	if p.env["ENABLE_POD_TOPOLOGY_SPREAD"] == "true" {
		e.TopologySpread = settings.TopologySpread{Zone: p.spread("ZONE"), Hostname: p.spread("HOSTNAME")}
	}
	return e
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
