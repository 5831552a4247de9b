package onion

import (
	"iter"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/kubecheck"
)

// checkPod finds the common reasons for a cluster to refuse the Deployment.
// The API server's own checks are in no library that a program can import.
func (s *service) checkPod() {
	template := &s.Spec.Template
	s.report.Invalid(metavalidation.ValidateLabels(template.Metadata.Labels, templatePath.Child("metadata", "labels")))
	s.report.Invalid(apivalidation.ValidateAnnotations(template.Metadata.Annotations, templatePath.Child("metadata", "annotations")))
	s.report.Invalid(metavalidation.ValidateLabels(template.Spec.NodeSelector, podPath.Child("nodeSelector")))
	kubecheck.Resources(s.report, templatePath.Child("resources"), &template.Resources)
	s.checkLongRunning(&template.Spec)

	volumes := s.checkVolumeNames(template.Spec.Volumes)
	names := sets.New[string]()
	for path, c := range containersOf(&template.Spec) {
		s.checkUniqueLabel(c.Name, names, path.Child("name"))
		s.checkContainer(c, path)
		s.checkContainerPorts(c, path.Child("ports"))
		s.checkContainerMounts(c, volumes, path.Child("volumeMounts"))
	}
}

func containersOf(pod *corev1.PodSpec) iter.Seq2[*field.Path, *corev1.Container] {
	return func(yield func(*field.Path, *corev1.Container) bool) {
		for i := range pod.InitContainers {
			if !yield(podPath.Child("initContainers").Index(i), &pod.InitContainers[i]) {
				return
			}
		}
		for i := range pod.Containers {
			if !yield(podPath.Child("containers").Index(i), &pod.Containers[i]) {
				return
			}
		}
	}
}

func (s *service) checkLongRunning(pod *corev1.PodSpec) {
	const forbidden = "a Deployment's pods cannot have this; remove the field"
	if pod.RestartPolicy != "" && pod.RestartPolicy != corev1.RestartPolicyAlways {
		s.report.Errorf(podPath.Child("restartPolicy"), forbidden)
	}
	if pod.ActiveDeadlineSeconds != nil {
		s.report.Errorf(podPath.Child("activeDeadlineSeconds"), forbidden)
	}
	if len(pod.EphemeralContainers) > 0 {
		s.report.Errorf(podPath.Child("ephemeralContainers"), forbidden)
	}
	if i := slices.IndexFunc(pod.InitContainers, isTor); i >= 0 {
		s.report.Errorf(podPath.Child("initContainers").Index(i).Child("name"), "tor is the main container's name; rename this one")
	}
}

// checkVolumeNames returns the names of all the pod's volumes.
func (s *service) checkVolumeNames(volumes []corev1.Volume) sets.Set[string] {
	names := sets.New[string]()
	for i, volume := range volumes {
		s.checkUniqueLabel(volume.Name, names, podPath.Child("volumes").Index(i).Child("name"))
	}
	for _, mount := range s.mounts() {
		names.Insert(mount.Name)
	}
	return names
}

func (s *service) checkUniqueLabel(name string, taken sets.Set[string], path *field.Path) {
	if s.checkLabel(name, path) && taken.Has(name) {
		s.report.Errorf(path, "the name %q is repeated; rename one", name)
	}
	taken.Insert(name)
}

func (s *service) checkContainer(c *corev1.Container, path *field.Path) {
	if c.Image == "" && !isTor(*c) || c.Image != strings.TrimSpace(c.Image) {
		s.report.Errorf(path.Child("image"), "an image is required, without white space; only the container named tor has a default")
	}
	policies := []corev1.PullPolicy{corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever}
	if c.ImagePullPolicy != "" && !slices.Contains(policies, c.ImagePullPolicy) {
		s.report.Errorf(path.Child("imagePullPolicy"), "unknown policy %q; use Always, IfNotPresent or Never", c.ImagePullPolicy)
	}
	for i, variable := range c.Env {
		if len(validation.IsRelaxedEnvVarName(variable.Name)) > 0 {
			s.report.Errorf(path.Child("env").Index(i).Child("name"), `a name of printable ASCII, without "=", is required`)
		}
		if variable.Value != "" && variable.ValueFrom != nil {
			s.report.Errorf(path.Child("env").Index(i), "there is both a value and a valueFrom; keep one")
		}
	}
	kubecheck.Resources(s.report, path.Child("resources"), &c.Resources)
}

func (s *service) checkContainerPorts(c *corev1.Container, path *field.Path) {
	names := map[string]int{}
	for i, port := range c.Ports {
		s.checkPortNumber(port.ContainerPort, path.Index(i).Child("containerPort"))
		if _, repeated := seen(names, port.Name, i); repeated || port.Name != "" && len(validation.IsValidPortName(port.Name)) > 0 {
			s.report.Errorf(path.Index(i).Child("name"), `%q is repeated or invalid; use up to 15 lower-case letters, digits and "-"`, port.Name)
		}
		if isTor(*c) && port.ContainerPort == metricsPort && !isMetricsPort(port) {
			s.report.Errorf(path.Index(i).Child("name"), "port %d is tor's metrics port; name it %s, or remove it", metricsPort, metricsPortName)
		}
	}
}

func (s *service) checkContainerMounts(c *corev1.Container, volumes sets.Set[string], path *field.Path) {
	paths := map[string]int{}
	for i, mount := range c.VolumeMounts {
		if !volumes.Has(mount.Name) {
			s.report.Errorf(path.Index(i).Child("name"), "the pod has no volume %q; use one of %s",
				mount.Name, strings.Join(sets.List(volumes), ", "))
		}
		if _, repeated := seen(paths, mount.MountPath, i); repeated || mount.MountPath == "" {
			s.report.Errorf(path.Index(i).Child("mountPath"), "a path that no other mount has is required")
		}
	}
}
