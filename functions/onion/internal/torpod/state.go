package torpod

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/krm"
)

// KeepsState reports whether the template brings its own volume for [DataDir],
// so that tor's entry guards outlive the pod.
func (p *Pod) KeepsState() bool {
	return slices.ContainsFunc(p.Template.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == dataVolume })
}

func (p *Pod) checkStateVolume(report *krm.Report, path *field.Path, volume corev1.Volume) {
	switch claim, replicas := volume.PersistentVolumeClaim, p.Rollout.Replicas; {
	case claim == nil || claim.ClaimName == "" || claim.ReadOnly:
		report.Errorf(path, "%s holds tor's state; give it a persistentVolumeClaim that is not read-only, or rename it",
			dataVolume)
	case replicas != nil && *replicas > 1:
		report.Errorf(path, "only one tor can keep its state on a claim; run one replica, or remove this volume")
	}
}

// withVolumeOwner lets tor write to a new volume, which belongs to root.
func withVolumeOwner(theirs *corev1.PodSecurityContext) *corev1.PodSecurityContext {
	pod := cmp.Or(theirs.DeepCopy(), &corev1.PodSecurityContext{})
	pod.FSGroup = cmp.Or(pod.FSGroup, new(nonRootID))
	// Otherwise each new pod would open tor's private files to the group.
	pod.FSGroupChangePolicy = cmp.Or(pod.FSGroupChangePolicy, new(corev1.FSGroupChangeOnRootMismatch))
	return pod
}
