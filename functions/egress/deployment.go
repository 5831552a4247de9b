package egress

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/precast-krm/precast/api"
	egressv1 "github.com/precast-krm/precast/api/egress/v1"
	"github.com/precast-krm/precast/internal/krm"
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
func (g *gateway) deployment() *appsv1.Deployment {
	hash := sha256.Sum256([]byte(g.config))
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
	spreads := slices.Clone(g.settings.spreads)
	for i := range spreads {
		spreads[i].LabelSelector = g.selector()
	}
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
		SecurityContext: &corev1.PodSecurityContext{
			RunAsNonRoot:   new(true),
			RunAsUser:      new(envoyUser),
			RunAsGroup:     new(envoyUser),
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			// For ports below 1024. NET_BIND_SERVICE does nothing for a user other than root.
			Sysctls: []corev1.Sysctl{{Name: "net.ipv4.ip_unprivileged_port_start", Value: "0"}},
		},
		NodeSelector:              g.settings.NodeSelector,
		Tolerations:               g.settings.Tolerations,
		TopologySpreadConstraints: spreads,
	}
}

func (g *gateway) container() corev1.Container {
	return corev1.Container{
		Name:            "gateway",
		Image:           g.settings.Image,
		ImagePullPolicy: corev1.PullIfNotPresent,
		Args:            g.args(),
		Resources:       g.resources(),
		VolumeMounts:    []corev1.VolumeMount{{Name: configVolume, MountPath: configFolder, ReadOnly: true}},
		Ports: krm.Map(g.Ports, func(port egressv1.Port) corev1.ContainerPort {
			return corev1.ContainerPort{ContainerPort: port.Port, Protocol: port.Protocol}
		}),
		Lifecycle: &corev1.Lifecycle{PreStop: g.drain()},
		ReadinessProbe: &corev1.Probe{ProbeHandler: corev1.ProbeHandler{
			HTTPGet: &corev1.HTTPGetAction{Path: "/ready", Port: intstr.FromInt32(g.adminPort())},
		}},
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false),
			ReadOnlyRootFilesystem:   new(true),
			Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
	}
}

// args suit the entrypoints of both the Ubuntu and the distroless image.
func (g *gateway) args() []string {
	args := []string{"-c", configFolder + "/" + configFile, "--disable-hot-restart"}
	if g.settings.image.minor < cpuLimitMinor {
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
	if g.settings.hasSleep() {
		command := []string{"/bin/sleep", strconv.FormatInt(drainSeconds, 10)}
		return &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: command}}
	}
	return &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: drainSeconds}}
}

func (g *gateway) minReplicas() int32 { return ptr.Deref(g.MinReplicas, 3) }
func (g *gateway) maxReplicas() int32 { return ptr.Deref(g.MaxReplicas, 12) }
func (g *gateway) targetCPU() int32   { return ptr.Deref(g.TargetCPUUtilizationPercentage, 50) }

func (g *gateway) autoscaler() *autoscalingv2.HorizontalPodAutoscaler {
	return &autoscalingv2.HorizontalPodAutoscaler{
		TypeMeta:   metav1.TypeMeta{APIVersion: "autoscaling/v2", Kind: "HorizontalPodAutoscaler"},
		ObjectMeta: g.metadata(),
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{
				APIVersion: "apps/v1", Kind: "Deployment", Name: g.name,
			},
			MinReplicas: new(g.minReplicas()),
			MaxReplicas: g.maxReplicas(),
			Metrics: []autoscalingv2.MetricSpec{{
				Type: autoscalingv2.ResourceMetricSourceType,
				Resource: &autoscalingv2.ResourceMetricSource{
					Name: corev1.ResourceCPU,
					Target: autoscalingv2.MetricTarget{
						Type: autoscalingv2.UtilizationMetricType, AverageUtilization: new(g.targetCPU()),
					},
				},
			}},
		},
	}
}

func (g *gateway) checkScaling() {
	minPath, maxPath := specPath.Child("minReplicas"), specPath.Child("maxReplicas")
	if g.targetCPU() < 1 {
		g.report.Errorf(specPath.Child("targetCPUUtilizationPercentage"), "is %d; use 1 or more", g.targetCPU())
	}
	if g.minReplicas() < 1 {
		g.report.Errorf(minPath, "is %d, but an autoscaler on CPU needs a pod to measure; use 1 or more", g.minReplicas())
	}
	switch {
	case g.maxReplicas() < 1:
		g.report.Errorf(maxPath, "is %d; use 1 or more", g.maxReplicas())
	case g.minReplicas() <= g.maxReplicas():
	case g.MinReplicas == nil:
		g.report.Errorf(maxPath, "%d is below minReplicas (%d by default); raise it, or lower minReplicas",
			g.maxReplicas(), g.minReplicas())
	default:
		limit := strconv.Itoa(int(g.maxReplicas()))
		if g.MaxReplicas == nil {
			limit += " by default"
		}
		g.report.Errorf(minPath, "%d is above maxReplicas (%s); lower it, or raise maxReplicas", g.minReplicas(), limit)
	}
}

func (g *gateway) resources() corev1.ResourceRequirements {
	if g.Resources != nil {
		return *g.Resources
	}
	return corev1.ResourceRequirements{
		Requests: corev1.ResourceList{"cpu": resource.MustParse("100m"), "memory": resource.MustParse("50Mi")},
		Limits:   corev1.ResourceList{"cpu": resource.MustParse("2"), "memory": resource.MustParse("1Gi")},
	}
}

func (g *gateway) checkResources() {
	resourcesPath, r := specPath.Child("resources"), g.Resources
	if r == nil {
		return
	}
	if len(r.Claims) > 0 {
		g.report.Errorf(resourcesPath.Child("claims"), "gateway pods have no resource claims; remove this, "+
			"or add both with a patch")
	}
	g.report.CheckResources(resourcesPath, *r)
	cpu, requested := r.Requests[corev1.ResourceCPU]
	if !requested { // a limit stands in for a request that is left out
		cpu = r.Limits[corev1.ResourceCPU]
	}
	if cpu.IsZero() && g.minReplicas() < g.maxReplicas() {
		g.report.Warnf(resourcesPath, "there is no CPU request, so the autoscaler cannot scale on CPU use; "+
			"set requests.cpu (resources replaces all the defaults)")
	}
}

func (g *gateway) disruptionBudget() *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		TypeMeta:   metav1.TypeMeta{APIVersion: "policy/v1", Kind: "PodDisruptionBudget"},
		ObjectMeta: g.metadata(),
		Spec: policyv1.PodDisruptionBudgetSpec{
			MaxUnavailable: new(intstr.FromString("25%")),
			Selector:       &metav1.LabelSelector{MatchLabels: g.labels()},
		},
	}
}
