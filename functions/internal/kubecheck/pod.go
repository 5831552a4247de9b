// Package kubecheck finds the common reasons for a cluster to refuse an object.
// The API server's own checks are in no library that a program can import.
package kubecheck

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/krm"
)

// Label reports a name that is not a DNS label, and returns whether it is one.
func Label(report *krm.Report, path *field.Path, name string) bool {
	valid := len(validation.IsDNS1123Label(name)) == 0
	if !valid {
		report.Errorf(path, `%q is not a valid name; use 1 to 63 lower-case letters, digits and "-"`, name)
	}
	return valid
}

// Port reports a number that is not a port, and returns whether it is one.
func Port(report *krm.Report, path *field.Path, number int32) bool {
	valid := len(validation.IsValidPortNum(int(number))) == 0
	if !valid {
		report.Errorf(path, "a port from 1 to 65535 is required")
	}
	return valid
}

// Pod checks the spec of a Deployment's pods, to which the caller will add the named volumes.
func Pod(report *krm.Report, path *field.Path, pod *corev1.PodSpec, addedVolumes ...string) {
	report.Invalid(metavalidation.ValidateLabels(pod.NodeSelector, path.Child("nodeSelector")))
	for name, set := range map[string]bool{
		"restartPolicy":         pod.RestartPolicy != "" && pod.RestartPolicy != corev1.RestartPolicyAlways,
		"activeDeadlineSeconds": pod.ActiveDeadlineSeconds != nil,
		"ephemeralContainers":   len(pod.EphemeralContainers) > 0,
	} {
		if set {
			report.Errorf(path.Child(name), "a Deployment's pods cannot have this; remove the field")
		}
	}
	volumes, containers := sets.New[string](), sets.New[string]()
	for i, volume := range pod.Volumes {
		checkUniqueLabel(report, path.Child("volumes").Index(i).Child("name"), volume.Name, volumes)
	}
	volumes.Insert(addedVolumes...)
	EachContainer(path, pod, func(path *field.Path, c *corev1.Container) {
		checkUniqueLabel(report, path.Child("name"), c.Name, containers)
		checkImage(report, path, c)
		checkEnv(report, path.Child("env"), c.Env)
		checkPorts(report, path.Child("ports"), c.Ports)
		checkMounts(report, path.Child("volumeMounts"), c.VolumeMounts, volumes)
		Resources(report, path.Child("resources"), &c.Resources)
	})
}

// EachContainer visits the init containers of the pod at path, and then the others.
func EachContainer(path *field.Path, pod *corev1.PodSpec, visit func(*field.Path, *corev1.Container)) {
	for i := range pod.InitContainers {
		visit(path.Child("initContainers").Index(i), &pod.InitContainers[i])
	}
	for i := range pod.Containers {
		visit(path.Child("containers").Index(i), &pod.Containers[i])
	}
}

func checkUniqueLabel(report *krm.Report, path *field.Path, name string, taken sets.Set[string]) {
	if Label(report, path, name) && taken.Has(name) {
		report.Errorf(path, "the name %q is repeated; rename one", name)
	}
	taken.Insert(name)
}

func checkImage(report *krm.Report, path *field.Path, c *corev1.Container) {
	if c.Image == "" || c.Image != strings.TrimSpace(c.Image) {
		report.Errorf(path.Child("image"), "an image is required, without white space")
	}
	policies := []corev1.PullPolicy{"", corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever}
	if policy := c.ImagePullPolicy; !slices.Contains(policies, policy) {
		report.Errorf(path.Child("imagePullPolicy"), "unknown policy %q; use Always, IfNotPresent or Never", policy)
	}
}

func checkEnv(report *krm.Report, path *field.Path, variables []corev1.EnvVar) {
	for i, variable := range variables {
		if len(validation.IsRelaxedEnvVarName(variable.Name)) > 0 {
			report.Errorf(path.Index(i).Child("name"), `a name of printable ASCII, without "=", is required`)
		}
		if variable.Value != "" && variable.ValueFrom != nil {
			report.Errorf(path.Index(i), "there is both a value and a valueFrom; keep one")
		}
	}
}

func checkPorts(report *krm.Report, path *field.Path, ports []corev1.ContainerPort) {
	names := sets.New[string]()
	for i, port := range ports {
		Port(report, path.Index(i).Child("containerPort"), port.ContainerPort)
		if port.Name != "" && (names.Has(port.Name) || len(validation.IsValidPortName(port.Name)) > 0) {
			report.Errorf(path.Index(i).Child("name"),
				`%q is repeated or invalid; use up to 15 lower-case letters, digits and "-"`, port.Name)
		}
		names.Insert(port.Name)
	}
}

func checkMounts(report *krm.Report, path *field.Path, mounts []corev1.VolumeMount, volumes sets.Set[string]) {
	paths := sets.New[string]()
	for i, mount := range mounts {
		if !volumes.Has(mount.Name) {
			report.Errorf(path.Index(i).Child("name"), "the pod has no volume %q; use one of %s",
				mount.Name, strings.Join(sets.List(volumes), ", "))
		}
		if mount.MountPath == "" || paths.Has(mount.MountPath) {
			report.Errorf(path.Index(i).Child("mountPath"), "a path that no other mount has is required")
		}
		paths.Insert(mount.MountPath)
	}
}
