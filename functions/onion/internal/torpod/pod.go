// Package torpod checks and builds a pod that runs tor, and the objects around
// it, under the names and labels that tor-controller gives them.
package torpod

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
)

// The directories that each of precast's containers has. Start scripts name them too.
const (
	MountDir = "/etc/precast" // read-only: "config", which holds [Pod.Files], and [Container.Volumes]
	RunDir   = "/run/tor"     // in memory
	DataDir  = "/var/lib/tor"
)

// MetricsPort is where tor serves metrics by default. A container port of this name gets a metrics Service.
var MetricsPort = corev1.ContainerPort{Name: "metrics", ContainerPort: 9035, Protocol: corev1.ProtocolTCP}

const (
	configVolume = "tor-config"
	runVolume    = "tor-run"
	dataVolume   = "tor-data"

	// configHashAnnotation, on the pod, makes a change of the ConfigMap replace it.
	configHashAnnotation = "precast.dev/config-hash"
)

// Pod describes a parent's pod. [Reader.Family] checks and builds it.
type Pod struct {
	// Name, Namespace and Resource, such as "onionservices", are the parent's.
	Name, Namespace, Resource string
	// Template is the user's base for the pod.
	Template corev1.PodTemplateSpec
	// TemplatePath is the parent's field for the template, and OptionsPath for tor's options.
	TemplatePath, OptionsPath *field.Path
	// Containers are precast's own. The first is tor.
	Containers []Container
	// Files are the ConfigMap's entries. A change to them replaces the pod.
	Files map[string]string
	// Ports are those of the Service NAME-tor-svc.
	Ports          []corev1.ServicePort
	ServiceMonitor bool
	// Annotations are the Deployment's, and Rollout is its spec without the selector and the template.
	Annotations map[string]string
	Rollout     appsv1.DeploymentSpec
}

func (p *Pod) deployment(torImage string) *appsv1.Deployment {
	d := &appsv1.Deployment{ObjectMeta: p.meta(api.OnionDeploymentSuffix), Spec: p.Rollout}
	d.APIVersion, d.Kind, d.Annotations = "apps/v1", "Deployment", p.Annotations
	d.Spec.Selector = &metav1.LabelSelector{MatchLabels: p.selector()}
	d.Spec.Template.Labels = labels.Merge(p.Template.Labels, p.selector())
	d.Spec.Template.Annotations = labels.Merge(p.Template.Annotations, labels.Set{configHashAnnotation: p.configHash()})
	d.Spec.Template.Spec = p.spec(torImage)
	if p.KeepsState() { // a new tor cannot start while the old one has locked its state
		d.Spec.Strategy = OldPodFirst()
	}
	return d
}

func (p *Pod) configHash() string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(p.Files)) {
		fmt.Fprintf(hash, "%s\x00%s\x00", name, p.Files[name])
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

// spec fills the user's template in. tor comes first, where kubectl looks.
func (p *Pod) spec(torImage string) corev1.PodSpec {
	pod := p.Template.Spec
	pod.Containers = nil
	for _, ours := range p.Containers {
		pod.Containers = append(pod.Containers, p.container(ours, torImage))
	}
	for _, theirs := range p.Template.Spec.Containers {
		if p.own(theirs.Name) == nil {
			pod.Containers = append(pod.Containers, theirs)
		}
	}
	pod.Volumes = append(p.volumes(), pod.Volumes...)
	if p.KeepsState() {
		pod.SecurityContext = withVolumeOwner(pod.SecurityContext)
	}
	pod.ServiceAccountName, pod.DeprecatedServiceAccount = p.Name+accountSuffix, ""
	pod.AutomountServiceAccountToken = cmp.Or(pod.AutomountServiceAccountToken, new(false))
	return pod
}

// own returns precast's container of that name, or nil.
func (p *Pod) own(name string) *Container {
	if i := slices.IndexFunc(p.Containers, func(c Container) bool { return c.Name == name }); i >= 0 {
		return &p.Containers[i]
	}
	return nil
}

func (p *Pod) volumes() []corev1.Volume {
	config := corev1.LocalObjectReference{Name: p.Name + configSuffix}
	volumes := []corev1.Volume{{Name: configVolume}, {Name: runVolume}, {Name: dataVolume}}
	volumes[0].ConfigMap = &corev1.ConfigMapVolumeSource{LocalObjectReference: config}
	volumes[1].EmptyDir = &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}
	volumes[2].EmptyDir = &corev1.EmptyDirVolumeSource{}
	if p.KeepsState() {
		volumes = volumes[:2]
	}
	for _, c := range p.Containers {
		volumes = append(volumes, c.Volumes...)
	}
	return volumes
}

// OldPodFirst stops a pod without waiting for its replacement.
func OldPodFirst() appsv1.DeploymentStrategy { return rolling(0, intstr.FromString("100%")) }

// NewPodFirst keeps a pod until its replacement is available.
func NewPodFirst() appsv1.DeploymentStrategy { return rolling(1, intstr.FromInt32(0)) }

func rolling(surge int32, unavailable intstr.IntOrString) appsv1.DeploymentStrategy {
	return appsv1.DeploymentStrategy{
		Type:          appsv1.RollingUpdateDeploymentStrategyType,
		RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromInt32(surge)), MaxUnavailable: &unavailable},
	}
}

// KeepsState reports whether the template brings its own volume for [DataDir],
// so that tor's entry guards outlive the pod.
func (p *Pod) KeepsState() bool {
	return slices.ContainsFunc(p.Template.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == dataVolume })
}

// withVolumeOwner lets tor write to a new volume, which belongs to root.
func withVolumeOwner(theirs *corev1.PodSecurityContext) *corev1.PodSecurityContext {
	pod := cmp.Or(theirs.DeepCopy(), &corev1.PodSecurityContext{})
	pod.FSGroup = cmp.Or(pod.FSGroup, new(nonRootID))
	// Otherwise each new pod would open tor's private files to the group.
	pod.FSGroupChangePolicy = cmp.Or(pod.FSGroupChangePolicy, new(corev1.FSGroupChangeOnRootMismatch))
	return pod
}

// Keeps reports whether what tor writes in a folder outlives the pod.
func (p *Pod) Keeps(dir string) bool {
	var innermost corev1.VolumeMount
	for _, mount := range p.container(p.Containers[0], "").VolumeMounts {
		if isUnder(dir, mount.MountPath) && isUnder(mount.MountPath, innermost.MountPath) {
			innermost = mount
		}
	}
	return path.IsAbs(dir) && slices.ContainsFunc(p.Template.Spec.Volumes, func(v corev1.Volume) bool {
		// A volume without a source is an emptyDir.
		temporary := v.EmptyDir != nil || v.Ephemeral != nil || v.VolumeSource == corev1.VolumeSource{}
		return v.Name == innermost.Name && !temporary
	})
}

func isUnder(file, dir string) bool {
	return strings.HasPrefix(path.Join("/", file)+"/", strings.TrimSuffix(path.Join("/", dir), "/")+"/")
}
