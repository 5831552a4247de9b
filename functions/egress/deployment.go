package egress

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/precast-krm/precast/api"
)

const (
	configVolume = "envoy-config"
	configFolder = "/etc/envoy"
	// envoyUser is the user and group "envoy" of the official image.
	envoyUser int64 = 101
	// A pod that is told to stop serves for drainSeconds more, while its
	// Service stops sending it new connections and the open ones finish.
	drainSeconds int64 = 25
	graceSeconds       = drainSeconds + 5
)

// deployment has no replicas: a sync would undo the autoscaler's work.
func (g *gateway) deployment(envoyConfig string) *appsv1.Deployment {
	hash := sha256.Sum256([]byte(envoyConfig))
	return &appsv1.Deployment{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
		ObjectMeta: g.metadata(),
		Spec: appsv1.DeploymentSpec{
			Selector: g.selector(),
			Strategy: appsv1.DeploymentStrategy{Type: appsv1.RollingUpdateDeploymentStrategyType},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: g.labels(), Annotations: map[string]string{
					api.DNSNameAnnotation:    g.DNSName,
					api.AdminPortAnnotation:  strconv.Itoa(int(g.adminPort())),
					api.ConfigHashAnnotation: hex.EncodeToString(hash[:8]),
				}},
				Spec: g.pod(),
			},
		},
	}
}

func (g *gateway) pod() corev1.PodSpec {
	return corev1.PodSpec{
		Containers: []corev1.Container{g.container()},
		Volumes: []corev1.Volume{{Name: configVolume, VolumeSource: corev1.VolumeSource{
			ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: g.name}},
		}}},
		// Cluster DNS would answer a hijacked name with the gateway itself.
		DNSPolicy:                     corev1.DNSDefault,
		AutomountServiceAccountToken:  new(false),
		EnableServiceLinks:            new(false), // Every gateway is a Service in this namespace.
		TerminationGracePeriodSeconds: new(graceSeconds),
		SecurityContext:               g.podSecurity(),
		NodeSelector:                  g.settings.NodeSelector,
		Tolerations:                   g.settings.Tolerations,
		TopologySpreadConstraints:     g.settings.spreadConstraints(g.selector()),
	}
}

func (g *gateway) podSecurity() *corev1.PodSecurityContext {
	return &corev1.PodSecurityContext{
		RunAsNonRoot:   new(true),
		RunAsUser:      new(envoyUser),
		RunAsGroup:     new(envoyUser),
		SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		// For ports below 1024. NET_BIND_SERVICE does nothing for a user other than root.
		Sysctls: []corev1.Sysctl{{Name: "net.ipv4.ip_unprivileged_port_start", Value: "0"}},
	}
}

func (g *gateway) container() corev1.Container {
	container := corev1.Container{
		Name:            "gateway",
		Image:           g.settings.Image,
		ImagePullPolicy: corev1.PullIfNotPresent,
		Args:            g.args(),
		Resources:       g.resources(),
		VolumeMounts:    []corev1.VolumeMount{{Name: configVolume, MountPath: configFolder, ReadOnly: true}},
		Lifecycle:       &corev1.Lifecycle{PreStop: g.drain()},
		ReadinessProbe: &corev1.Probe{ProbeHandler: corev1.ProbeHandler{
			HTTPGet: &corev1.HTTPGetAction{Path: readyPath, Port: intstr.FromInt32(g.adminPort())},
		}},
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false),
			ReadOnlyRootFilesystem:   new(true),
			Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
	}
	for _, port := range g.Ports {
		container.Ports = append(container.Ports, corev1.ContainerPort{ContainerPort: port.Port, Protocol: port.Protocol})
	}
	return container
}

// args suit the entrypoints of both the Ubuntu and the distroless image.
func (g *gateway) args() []string {
	args := []string{"-c", configFolder + "/" + configFile, "--disable-hot-restart"}
	if ignoresCPULimit(g.settings.Image) {
		args = append(args, "--cpuset-threads")
	}
	if g.EnvoyLogLevel != "" {
		args = append(args, "--log-level", g.EnvoyLogLevel)
	}
	return args
}

// drain runs /bin/sleep where the image is known to have it, as egress-operator
// did. Applying the other form over the operator's Deployment would leave both
// in the hook, which the API server refuses.
func (g *gateway) drain() *corev1.LifecycleHandler {
	if hasSleep(g.settings.Image) {
		command := []string{"/bin/sleep", strconv.FormatInt(drainSeconds, 10)}
		return &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: command}}
	}
	return &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: drainSeconds}}
}
