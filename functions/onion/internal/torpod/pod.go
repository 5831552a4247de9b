// Package torpod checks and builds a pod that runs tor, and the objects around
// it, under the names and labels that tor-controller gives them.
package torpod

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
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
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/internal/krm"
)

// The directories that each of precast's containers has. Start scripts name them too.
const (
	MountDir = "/etc/precast" // read-only: "config", which holds [Pod.Files], and [Container.Volumes]
	RunDir   = "/run/tor"     // in memory
	DataDir  = "/var/lib/tor"
)

const (
	defaultImage = "containers.torproject.org/tpo/onion-services/onimages/tor:trixie"

	configSuffix  = "-tor-config"
	accountSuffix = "-tor-sa"
	roleSuffix    = "-tor-role"

	configVolume = "tor-config"
	runVolume    = "tor-run"
	dataVolume   = "tor-data"

	// metricsPort names the container port that gets a metrics Service, and metricsNumber is that Service's port.
	metricsPort, metricsNumber = "metrics", 9035

	// configHashAnnotation, on the pod, makes a change of the ConfigMap replace it.
	configHashAnnotation = "precast.dev/config-hash"
)

// Pod describes a parent's pod. [Pod.Family] checks and builds it.
type Pod struct {
	// Template is the user's base for the pod.
	Template v1alpha2.PodTemplate
	// TemplatePath is the parent's field for the template, and OptionsPath for tor's options.
	TemplatePath, OptionsPath *field.Path
	// Containers are precast's own. The first is Tor.
	Containers []*Container
	Tor        *Container
	// Files are the ConfigMap's entries. A change to them replaces the pod.
	Files map[string]string
	// Ports are those of the Service NAME-tor-svc.
	Ports          []corev1.ServicePort
	ServiceMonitor bool
	// Annotations are the Deployment's, and Rollout is its spec without the selector and the template.
	Annotations map[string]string
	Rollout     appsv1.DeploymentSpec

	reader Reader
	parent krm.ID
}

// NewPod returns a pod with a container for tor.
func NewPod(r Reader, template v1alpha2.PodTemplate, templatePath, optionsPath *field.Path) *Pod {
	tor := &Container{Name: "tor", Image: cmp.Or(r.Config.Onion.Image, defaultImage)}
	tor.Resources, tor.ResourcesField = template.Resources, "resources"
	return &Pod{
		Template: template, TemplatePath: templatePath, OptionsPath: optionsPath,
		Containers: []*Container{tor}, Tor: tor, Files: map[string]string{}, Annotations: map[string]string{},
		reader: r, parent: r.Parent.ID,
	}
}

// AddFile adds an entry to the ConfigMap, and returns its path in the containers.
func (p *Pod) AddFile(name, text string) string {
	p.Files[name] = text
	return MountDir + "/config/" + name
}

// Start has tor's container run a script with the commands "start", "ready" and "unchanged".
func (p *Pod) Start(name, script string, args ...string) {
	file := p.AddFile(name, script)
	p.Tor.Command, p.Tor.Args = []string{"sh", file}, append([]string{"start"}, args...)
	p.Tor.Ready, p.Tor.Live = []string{"sh", file, "ready"}, []string{"sh", file, "unchanged"}
}

var (
	//go:embed client.sh
	clientSource string
	clientScript = Script(clientSource)
)

// StartClient runs a tor that serves no onion, once the named files with passwords are there.
func (p *Pod) StartClient(passwords []string, args ...string) {
	p.Start("client.sh", clientScript, append([]string{strings.Join(passwords, " ")}, args...)...)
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

func (p *Pod) deployment() *appsv1.Deployment {
	d := &appsv1.Deployment{ObjectMeta: p.meta(api.OnionDeploymentSuffix), Spec: p.Rollout}
	d.APIVersion, d.Kind, d.Annotations = "apps/v1", "Deployment", p.Annotations
	d.Spec.Selector = &metav1.LabelSelector{MatchLabels: p.selector()}
	d.Spec.Template.Labels = labels.Merge(p.Template.Metadata.Labels, p.selector())
	d.Spec.Template.Annotations = labels.Merge(p.Template.Metadata.Annotations, nil)
	d.Spec.Template.Annotations[configHashAnnotation] = p.configHash()
	d.Spec.Template.Spec = p.spec()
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
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

// spec fills the user's template in. tor comes first, where kubectl looks.
func (p *Pod) spec() corev1.PodSpec {
	pod := p.Template.Spec
	pod.Containers = nil
	for _, ours := range p.Containers {
		pod.Containers = append(pod.Containers, p.container(ours))
	}
	for _, theirs := range p.Template.Spec.Containers {
		if p.own(theirs.Name) == nil {
			pod.Containers = append(pod.Containers, theirs)
		}
	}
	pod.Volumes = append(p.volumes(), pod.Volumes...)
	if p.KeepsState() {
		context := cmp.Or(pod.SecurityContext.DeepCopy(), &corev1.PodSecurityContext{})
		context.FSGroup = cmp.Or(context.FSGroup, new(nonRootID)) // a new volume belongs to root
		// Otherwise each new pod would open tor's private files to the group.
		context.FSGroupChangePolicy = cmp.Or(context.FSGroupChangePolicy, new(corev1.FSGroupChangeOnRootMismatch))
		pod.SecurityContext = context
	}
	pod.ServiceAccountName, pod.DeprecatedServiceAccount = p.parent.Name+accountSuffix, ""
	pod.AutomountServiceAccountToken = cmp.Or(pod.AutomountServiceAccountToken, new(false))
	return pod
}

// own returns precast's container of that name, or nil.
func (p *Pod) own(name string) *Container {
	if i := slices.IndexFunc(p.Containers, func(c *Container) bool { return c.Name == name }); i >= 0 {
		return p.Containers[i]
	}
	return nil
}

func (p *Pod) volumes() []corev1.Volume {
	config := corev1.LocalObjectReference{Name: p.parent.Name + configSuffix}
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

// Keeps reports whether what tor writes in a folder outlives the pod.
func (p *Pod) Keeps(dir string) bool {
	var innermost corev1.VolumeMount
	for _, mount := range p.container(p.Tor).VolumeMounts {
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
