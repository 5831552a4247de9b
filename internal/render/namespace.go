package render

import (
	"slices"
	"strings"

	"github.com/precast-krm/precast/internal/krm"
)

// withoutNamespace has Kubernetes' own cluster-scoped kinds, and the files of kpt and kustomize. As in
// kustomize, any other kind is taken to be namespaced: an API server ignores a namespace that is too much.
var withoutNamespace = strings.Fields(`Kptfile Kustomization Component
	Namespace Node PersistentVolume APIService CertificateSigningRequest ClusterRole ClusterRoleBinding
	ClusterTrustBundle CSIDriver CSINode CustomResourceDefinition DeviceClass FlowSchema IngressClass
	MutatingAdmissionPolicy MutatingAdmissionPolicyBinding MutatingWebhookConfiguration PriorityClass
	PriorityLevelConfiguration RuntimeClass ServiceCIDR StorageClass ValidatingAdmissionPolicy
	ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration VolumeAttachment VolumeAttributesClass`)

// withAssumedNamespace writes into an object the namespace that it was expanded for, or it might be applied elsewhere.
func withAssumedNamespace(o *krm.Object) *krm.Object {
	kind := o.ID.GroupKind
	isBuiltIn := kind.Group == "" || kind.Group == "kpt.dev" || strings.HasSuffix(kind.Group, ".k8s.io")
	isForTools := o.IsLocalConfig() && o.Annotations[krm.AddedLocalConfig] == ""
	if isForTools || isBuiltIn && slices.Contains(withoutNamespace, kind.Kind) {
		return o
	}
	return o.WithNamespace()
}
