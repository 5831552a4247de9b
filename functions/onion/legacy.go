package onion

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/internal/krm"
)

// warnOfUnexpandedKinds points out tor-controller's other kinds.
func warnOfUnexpandedKinds(index *krm.Index, findings *krm.Findings) {
	for _, kind := range []string{"OnionBalancedService", "Tor"} {
		for _, o := range index.OfKind(schema.GroupKind{Group: parentKind.Group, Kind: kind}) {
			findings.On(o).Warnf(nil, "precast does not expand this kind, so it passes through; it needs tor-controller in the cluster")
		}
	}
}

type v1alpha1Port struct {
	PublicPort int32 `json:"publicPort"`
	TargetPort int32 `json:"targetPort"`
}

// refuseV1alpha1 reports whether parent has that version. The error shows its
// ports in the present form.
func refuseV1alpha1(parent *krm.Object, report *krm.Report) bool {
	if parent.APIVersion != parentKind.Group+"/v1alpha1" {
		return false
	}
	var old struct {
		Spec struct {
			Ports []v1alpha1Port `json:"ports"`
		} `json:"spec"`
	}
	parent.Peek(&old)
	report.Errorf(field.NewPath("apiVersion"),
		"v1alpha1 is not supported; use %s, move spec.selector into a Service, and replace spec.ports with rules: [%s]",
		v1alpha2.GroupVersion, rulesFor(old.Spec.Ports))
	return true
}

func rulesFor(ports []v1alpha1Port) string {
	if len(ports) == 0 {
		ports = []v1alpha1Port{{PublicPort: 80}}
	}
	rules := make([]string, len(ports))
	for i, port := range ports {
		rules[i] = fmt.Sprintf("{port: {number: %d}, backend: {service: {name: SERVICE, port: {number: %d}}}}",
			port.PublicPort, cmp.Or(port.TargetPort, port.PublicPort))
	}
	return strings.Join(rules, ", ")
}
