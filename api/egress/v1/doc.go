// Package v1 holds the ExternalService type, which is compatible with
// egress-operator's.
//
// +kubebuilder:object:generate=true
// +groupName=egress.monzo.com
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of this package's types.
var GroupVersion = schema.GroupVersion{Group: "egress.monzo.com", Version: "v1"}

// Kind is the kind of an [ExternalService].
const Kind = "ExternalService"

// AddToScheme registers this package's types.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &ExternalService{}, &ExternalServiceList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
