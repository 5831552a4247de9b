package onion

import (
	"cmp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

const (
	torContainerName = "tor"
	scriptPath       = mountDir + "/config/" + scriptEntry
	metricsPortName  = "metrics"
	metricsPort      = 9035
	// nonRootID stands in for the image's user, which has a name: the kubelet
	// can hold only a number to runAsNonRoot.
	nonRootID = 65532
)

func isTor(c corev1.Container) bool { return c.Name == torContainerName }

func isMetricsPort(p corev1.ContainerPort) bool { return p.Name == metricsPortName }

// torContainer fills in what the template's own tor container leaves out.
func (s *service) torContainer(c corev1.Container, image string) corev1.Container {
	c.Name = torContainerName
	c.Image = cmp.Or(c.Image, image)
	c.Command = []string{"sh", scriptPath}
	c.Args = s.scriptArgs()
	if !slices.ContainsFunc(c.Ports, isMetricsPort) {
		c.Ports = append(c.Ports, corev1.ContainerPort{Name: metricsPortName, ContainerPort: metricsPort, Protocol: corev1.ProtocolTCP})
	}
	c.VolumeMounts = append(s.mounts(), c.VolumeMounts...)
	c.ReadinessProbe = scriptProbe(c.ReadinessProbe, "ready")
	c.LivenessProbe = scriptProbe(c.LivenessProbe, "unchanged")
	c.Resources = s.torResources(c.Resources)
	c.SecurityContext = confine(c.SecurityContext, s.Spec.Template.Spec.SecurityContext)
	// This puts the script's reason for not starting into the pod's status.
	c.TerminationMessagePolicy = cmp.Or(c.TerminationMessagePolicy, corev1.TerminationMessageFallbackToLogsOnError)
	return c
}

func (s *service) scriptArgs() []string {
	args := []string{"start", strconv.Itoa(len(s.clients))}
	if s.address != "" {
		args = append(args, string(s.address))
	}
	return args
}

// scriptProbe keeps the timing of the template's probe, if it has one.
func scriptProbe(probe *corev1.Probe, check string) *corev1.Probe {
	setDefault(&probe, corev1.Probe{})
	probe.Exec = &corev1.ExecAction{Command: []string{"sh", scriptPath, check}}
	probe.TimeoutSeconds = cmp.Or(probe.TimeoutSeconds, 5)
	return probe
}

func (s *service) torResources(own corev1.ResourceRequirements) corev1.ResourceRequirements {
	switch template := s.Spec.Template; {
	case isSet(template.Resources):
		return template.Resources
	case isSet(own), template.Spec.Resources != nil: // the defaults might exceed the pod's
		return own
	}
	return corev1.ResourceRequirements{
		Requests: corev1.ResourceList{
			corev1.ResourceCPU:    *resource.NewMilliQuantity(50, resource.DecimalSI),
			corev1.ResourceMemory: *resource.NewQuantity(128<<20, resource.BinarySI),
		},
		Limits: corev1.ResourceList{corev1.ResourceMemory: *resource.NewQuantity(512<<20, resource.BinarySI)},
	}
}

func isSet(r corev1.ResourceRequirements) bool {
	return len(r.Requests)+len(r.Limits)+len(r.Claims) > 0
}

// confine meets the restricted Pod Security level. It does so on the container,
// since a default on the pod would stop sidecars that run as root.
func confine(c *corev1.SecurityContext, pod *corev1.PodSecurityContext) *corev1.SecurityContext {
	setDefault(&c, corev1.SecurityContext{})
	setDefault(&pod, corev1.PodSecurityContext{})
	setDefault(&c.RunAsNonRoot, true)
	setDefault(&c.ReadOnlyRootFilesystem, true)
	setDefault(&c.AllowPrivilegeEscalation, false)
	setDefault(&c.Capabilities, corev1.Capabilities{})
	if len(c.Capabilities.Drop) == 0 {
		c.Capabilities.Drop = []corev1.Capability{"ALL"}
	}
	if pod.RunAsUser == nil || *pod.RunAsUser == 0 {
		setDefault(&c.RunAsUser, nonRootID)
	}
	if pod.RunAsGroup == nil {
		setDefault(&c.RunAsGroup, nonRootID)
	}
	if pod.SeccompProfile == nil {
		setDefault(&c.SeccompProfile, corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault})
	}
	return c
}
