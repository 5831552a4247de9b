package migrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/secret/seal"
)

// managedAnnotation lets the Sealed Secrets controller take over a Secret that it did not make.
// It must be on the live Secret: in the SealedSecret it does nothing.
const managedAnnotation = "sealedsecrets.bitnami.com/managed"

func isOfferedToSealing(secret *object) bool { return secret.annotation(managedAnnotation) == "true" }

func isUnsealed(secret *object) bool {
	owner := metav1.GetControllerOfNoCopy(secret)
	return owner != nil && owner.Kind == sealedKind.Kind
}

// isFilledByAWSSSM reports whether the operator's label selector admits an annotated Secret.
func (s *survey) isFilledByAWSSSM(secret *object) bool {
	return len(s.deployments[awsSSM]) == 0 || slices.ContainsFunc(s.deployments[awsSSM], func(d *object) bool {
		selector, err := labels.Parse(s.settingsOf(awsSSM, d).labelSelector())
		return err != nil || selector.Matches(labels.Set(secret.GetLabels()))
	})
}

// firstOpenEndedSecret returns a Secret whose entries are named by its parameters, or nil.
func (s *survey) firstOpenEndedSecret() *family {
	for _, f := range s.families(s.operators()...) {
		paramType := cmp.Or(f.parent.annotation(seal.AnnotationPrefix+seal.TypeAnnotation),
			f.parent.annotation(seal.LegacyAnnotationPrefix+seal.TypeAnnotation))
		openEnded := paramType == seal.Directory || paramType == seal.StringList
		if f.kind == secretKind && openEnded {
			return f
		}
	}
	return nil
}

// checkSecret looks for what the SealedSecret would take away, as it replaces all of its Secret.
func (c checker) checkSecret(f *family) {
	live, sealed := c.live[f.id], f.sealed()
	if live == nil || sealed == nil || isUnsealed(live) {
		return
	}
	if f.parent == nil && !isOfferedToSealing(live) {
		c.block("SecretNotManaged", f.id, "it exists and is not aws-ssm's, so Sealed Secrets would refuse to fill it",
			fmt.Sprintf("Keep it out of the manifests until the move is done, or annotate the live Secret %s=true",
				managedAnnotation))
		return
	}

	if lost := missingFrom(sealed.keys("spec", "encryptedData"), live.keys("data")); len(lost) > 0 {
		c.block("EntryLost", f.id, "it would lose the entry "+join(lost),
			"Add the entry to the Secret in the manifests. If no workload reads it, remove it from the live Secret")
	}
	c.checkSecretCanChange(live, sealed)
	if _, release := host.HelmRelease(live); release != "" && live.annotation(host.HelmKeepAnnotation) != "keep" {
		c.block("HeldByHelm", f.id, fmt.Sprintf("the Helm release %s would delete it once it leaves the chart", release),
			fmt.Sprintf("Annotate it %s: keep in the chart, and upgrade the release", host.HelmKeepAnnotation))
	}
	for _, part := range []string{"labels", "annotations"} {
		lost := missingFrom(sealed.keys("spec", "template", "metadata", part), live.keys("metadata", part))
		if lost = slices.DeleteFunc(lost, isSecretBookkeeping); len(lost) > 0 {
			c.note(f.id, fmt.Sprintf("it will lose the %s %s", part, join(lost)), "Add those that you need to the manifests")
		}
	}
}

func (c checker) checkSecretCanChange(live, sealed *object) {
	const cure = "Make the manifests match, or replace the live Secret before the move"
	liveType := cmp.Or(live.text("type"), string(corev1.SecretTypeOpaque))
	if sealedType := cmp.Or(sealed.text("spec", "template", "type"),
		string(corev1.SecretTypeOpaque)); sealedType != liveType {
		c.block("ImmutableField", live, fmt.Sprintf("its type cannot change from %s to %s", liveType, sealedType), cure)
	}
	added := missingFrom(live.keys("data"), sealed.keys("spec", "encryptedData"))
	if live.field("immutable") == true && len(added) > 0 {
		c.block("ImmutableField", live, "it is immutable, so it cannot gain the entry "+join(added), cure)
	}
}

func isSecretBookkeeping(key string) bool {
	return host.IsTracking(key) || isAWSSSMAnnotation(key) || key == managedAnnotation || key == api.ManagedByLabel
}

func isAWSSSMAnnotation(key string) bool {
	return strings.HasPrefix(key, seal.AnnotationPrefix) || strings.HasPrefix(key, seal.LegacyAnnotationPrefix) ||
		key == "aws-iam/role-arn" || key == "iam.amazonaws.com/role"
}
