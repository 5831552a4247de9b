package torpod

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// nonRootID replaces the image's user, which has a name: the kubelet can check runAsNonRoot only against a number.
const nonRootID int64 = 65532

// probeTimeoutSeconds is long because a busy node can take many seconds just to start a probe.
const probeTimeoutSeconds = 30

// Container is one of precast's. The template's container of the same name merges into it.
type Container struct {
	// Image is tor's, from the settings, if it is empty.
	Name, Image   string
	Command, Args []string
	Ports         []corev1.ContainerPort
	// Volumes are for this container alone. One named "tor-key" or "key" is mounted at MountDir/key.
	Volumes []corev1.Volume
	// Ready and Live are the probes' commands. The template may set their timing.
	Ready, Live []string
	// Resources are the user's, from the template's field named ResourcesField.
	Resources      corev1.ResourceRequirements
	ResourcesField string
}

// Script returns a shell script without comments and blank lines, since every parent's ConfigMap repeats it.
func Script(source string) string {
	var script strings.Builder
	for line := range strings.Lines(source) {
		if code := strings.TrimSpace(line); code != "" && code[0] != '#' {
			script.WriteString(line)
		}
	}
	return script.String()
}

// container fills in what the template's container of that name leaves out.
func (p *Pod) container(ours Container, torImage string) corev1.Container {
	c := corev1.Container{Name: ours.Name}
	for _, theirs := range p.Template.Spec.Containers {
		if theirs.Name == ours.Name {
			c = *theirs.DeepCopy()
		}
	}
	c.Image = cmp.Or(c.Image, ours.Image, torImage)
	c.Command, c.Args = ours.Command, ours.Args
	for _, port := range ours.Ports {
		if !slices.ContainsFunc(c.Ports, func(theirs corev1.ContainerPort) bool { return theirs.Name == port.Name }) {
			c.Ports = append(c.Ports, port)
		}
	}
	c.VolumeMounts = append(ours.mounts(), c.VolumeMounts...)
	c.ReadinessProbe, c.LivenessProbe = probe(c.ReadinessProbe, ours.Ready), probe(c.LivenessProbe, ours.Live)
	c.Resources = p.resources(ours.Resources, c.Resources)
	c.SecurityContext = cmp.Or(c.SecurityContext, &corev1.SecurityContext{})
	restrict(c.SecurityContext, cmp.Or(p.Template.Spec.SecurityContext, &corev1.PodSecurityContext{}))
	// This puts a start script's reason for stopping into the pod's status.
	c.TerminationMessagePolicy = cmp.Or(c.TerminationMessagePolicy, corev1.TerminationMessageFallbackToLogsOnError)
	return c
}

func (c Container) mounts() []corev1.VolumeMount {
	mounts := []corev1.VolumeMount{
		readOnlyMount(configVolume), {Name: runVolume, MountPath: RunDir}, {Name: dataVolume, MountPath: DataDir},
	}
	for _, volume := range c.Volumes {
		mounts = append(mounts, readOnlyMount(volume.Name))
	}
	return mounts
}

func readOnlyMount(name string) corev1.VolumeMount {
	return corev1.VolumeMount{Name: name, MountPath: MountDir + "/" + strings.TrimPrefix(name, "tor-"), ReadOnly: true}
}

// probe keeps the timing of the template's probe, if it has one.
func probe(theirs *corev1.Probe, command []string) *corev1.Probe {
	merged := cmp.Or(theirs, &corev1.Probe{})
	merged.Exec = &corev1.ExecAction{Command: command}
	merged.TimeoutSeconds = cmp.Or(merged.TimeoutSeconds, probeTimeoutSeconds)
	return merged
}

func (p *Pod) resources(ofTemplate, ofContainer corev1.ResourceRequirements) corev1.ResourceRequirements {
	switch {
	case isSet(ofTemplate):
		return ofTemplate
	case isSet(ofContainer), p.Template.Spec.Resources != nil: // the defaults might exceed the pod's
		return ofContainer
	}
	return corev1.ResourceRequirements{
		Requests: corev1.ResourceList{"cpu": resource.MustParse("50m"), "memory": resource.MustParse("128Mi")},
		Limits:   corev1.ResourceList{"memory": resource.MustParse("512Mi")},
	}
}

func isSet(r corev1.ResourceRequirements) bool {
	return len(r.Requests)+len(r.Limits)+len(r.Claims) > 0
}

// restrict meets the restricted Pod Security level. It does so on the container,
// since a default on the pod would stop sidecars that run as root.
func restrict(c *corev1.SecurityContext, pod *corev1.PodSecurityContext) {
	c.RunAsNonRoot = cmp.Or(c.RunAsNonRoot, new(true))
	c.ReadOnlyRootFilesystem = cmp.Or(c.ReadOnlyRootFilesystem, new(true))
	c.AllowPrivilegeEscalation = cmp.Or(c.AllowPrivilegeEscalation, new(false))
	c.Capabilities = cmp.Or(c.Capabilities, &corev1.Capabilities{})
	if len(c.Capabilities.Drop) == 0 {
		c.Capabilities.Drop = []corev1.Capability{"ALL"}
	}
	if pod.RunAsUser == nil || *pod.RunAsUser == 0 {
		c.RunAsUser = cmp.Or(c.RunAsUser, new(nonRootID))
	}
	if pod.RunAsGroup == nil {
		c.RunAsGroup = cmp.Or(c.RunAsGroup, new(nonRootID))
	}
	if pod.SeccompProfile == nil && c.SeccompProfile == nil {
		c.SeccompProfile = &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}
	}
}

// ClientScriptEntry is the name of [ClientScript] among the [Pod.Files].
const ClientScriptEntry = "client.sh"

var (
	//go:embed client.sh
	clientSource string
	// ClientScript starts a tor that serves no onion.
	ClientScript = Script(clientSource)

	// RefusedInClient are the options that such a tor may not have.
	RefusedInClient = []Refusal{{
		Option: "HashedControlPassword",
		Reason: "would let anyone who reads the manifests test guesses; name the password in spec.control.secretRef",
	}}
)

// TorContainer runs one of the [Pod.Files], a script with the commands "start", "ready" and "unchanged".
func TorContainer(script string, args ...string) Container {
	path := MountDir + "/config/" + script
	return Container{
		Name:    "tor",
		Command: []string{"sh", path},
		Args:    append([]string{"start"}, args...),
		Ready:   []string{"sh", path, "ready"},
		Live:    []string{"sh", path, "unchanged"},
	}
}
