package onion

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/precast-krm/precast/api"
)

// configHashAnnotation, on the pod, makes a change of the ConfigMap replace it.
const configHashAnnotation = "precast.dev/config-hash"

func (s *service) deployment(image string, configMap *corev1.ConfigMap) *appsv1.Deployment {
	metadata := s.childMeta(api.OnionDeploymentSuffix)
	metadata.Annotations = map[string]string{api.BackendsAnnotation: s.backendList()}
	if s.address != "" {
		metadata.Annotations[api.OnionAddressAnnotation] = string(s.address)
	}
	template := s.Spec.Template.Metadata
	return &appsv1.Deployment{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
		ObjectMeta: metadata,
		Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: s.podSelector()},
			// The old pod goes first, so that a failed update never leaves a more open one serving.
			Strategy: appsv1.DeploymentStrategy{
				Type: appsv1.RollingUpdateDeploymentStrategyType,
				RollingUpdate: &appsv1.RollingUpdateDeployment{
					MaxSurge:       new(intstr.FromInt32(0)),
					MaxUnavailable: new(intstr.FromString("100%")),
				},
			},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{
					Labels:      overlay(template.Labels, s.podSelector()),
					Annotations: overlay(template.Annotations, map[string]string{configHashAnnotation: hashOf(configMap)}),
				},
				Spec: s.podSpec(image),
			},
		},
	}
}

func (s *service) backendList() string {
	var backends []string
	listed := map[backend]int{}
	for i, r := range s.routes {
		if _, repeated := seen(listed, r.backend, i); !repeated {
			backends = append(backends, r.backend.String())
		}
	}
	return strings.Join(backends, ",")
}

func overlay(theirs, ours map[string]string) map[string]string {
	merged := make(map[string]string, len(theirs)+len(ours))
	maps.Copy(merged, theirs)
	maps.Copy(merged, ours)
	return merged
}

// podSpec fills the user's template in. tor comes first, where kubectl looks.
func (s *service) podSpec(image string) corev1.PodSpec {
	pod := s.Spec.Template.Spec
	var tor corev1.Container
	if i := slices.IndexFunc(pod.Containers, isTor); i >= 0 {
		tor = pod.Containers[i]
	}
	sidecars := slices.DeleteFunc(slices.Clone(pod.Containers), isTor)
	pod.Containers = append([]corev1.Container{s.torContainer(tor, image)}, sidecars...)
	pod.Volumes = append(s.volumes(), pod.Volumes...)
	pod.ServiceAccountName, pod.DeprecatedServiceAccount = s.Name+accountSuffix, ""
	setDefault(&pod.AutomountServiceAccountToken, false)
	return pod
}

func setDefault[T any](field **T, value T) {
	if *field == nil {
		*field = &value
	}
}
