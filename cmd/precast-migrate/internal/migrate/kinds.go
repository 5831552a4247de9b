package migrate

import (
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	egressv1 "github.com/precast-krm/precast/api/egress/v1"
	onionv1alpha2 "github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/seal"
)

// kind is a kind of object, in the version in which it is read and written.
type kind struct{ schema.GroupVersionKind }

var (
	onionKind    = kind{onionv1alpha2.GroupVersion.WithKind(onionv1alpha2.Kind)}
	balancedKind = kind{onionv1alpha2.GroupVersion.WithKind(onionv1alpha2.BalancedKind)}
	torKind      = kind{onionv1alpha2.GroupVersion.WithKind(onionv1alpha2.TorKind)}
	gatewayKind  = kind{egressv1.GroupVersion.WithKind(egressv1.Kind)}

	secretKind     = kind{corev1.SchemeGroupVersion.WithKind("Secret")}
	sealedKind     = kind{seal.Kind}
	configMapKind  = kind{corev1.SchemeGroupVersion.WithKind("ConfigMap")}
	serviceKind    = kind{corev1.SchemeGroupVersion.WithKind("Service")}
	accountKind    = kind{corev1.SchemeGroupVersion.WithKind("ServiceAccount")}
	deploymentKind = kind{appsv1.SchemeGroupVersion.WithKind("Deployment")}
	autoscalerKind = kind{autoscalingv2.SchemeGroupVersion.WithKind("HorizontalPodAutoscaler")}
	policyKind     = kind{networkingv1.SchemeGroupVersion.WithKind("NetworkPolicy")}
	budgetKind     = kind{policyv1.SchemeGroupVersion.WithKind("PodDisruptionBudget")}
	monitorKind    = kind{schema.FromAPIVersionAndKind("monitoring.coreos.com/v1", "ServiceMonitor")}

	roleKind           = kind{rbacv1.SchemeGroupVersion.WithKind("Role")}
	bindingKind        = kind{rbacv1.SchemeGroupVersion.WithKind("RoleBinding")}
	clusterRoleKind    = kind{rbacv1.SchemeGroupVersion.WithKind("ClusterRole")}
	clusterBindingKind = kind{rbacv1.SchemeGroupVersion.WithKind("ClusterRoleBinding")}

	podKind       = kind{corev1.SchemeGroupVersion.WithKind("Pod")}
	namespaceKind = kind{corev1.SchemeGroupVersion.WithKind("Namespace")}
	crdKind       = kind{schema.FromAPIVersionAndKind("apiextensions.k8s.io/v1", "CustomResourceDefinition")}
)

var (
	// customKinds are the kinds of parent that the operators define.
	customKinds = []kind{balancedKind, onionKind, torKind, gatewayKind}
	// listedKinds are those of every parent and child, and of an operator's own installation.
	listedKinds = append([]kind{
		secretKind, sealedKind, configMapKind, serviceKind, accountKind, deploymentKind, autoscalerKind, policyKind,
		budgetKind, monitorKind, roleKind, bindingKind, clusterRoleKind, clusterBindingKind,
	}, customKinds...)
)

// resource follows from the kind's name for all of the kinds above, which spares the API's discovery.
func (k kind) resource() schema.GroupVersionResource {
	plural, _ := meta.UnsafeGuessKindToResource(k.GroupVersionKind)
	return plural
}

// id drops the namespace if the kind has none.
func (k kind) id(namespace, name string) krm.ID {
	switch k {
	case gatewayKind, clusterRoleKind, clusterBindingKind, namespaceKind, crdKind:
		namespace = ""
	}
	return krm.ID{GroupKind: k.GroupKind(), Namespace: namespace, Name: name}
}

func (k kind) crd() krm.ID { return crdKind.id("", k.resource().GroupResource().String()) }
