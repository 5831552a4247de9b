package service

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/yamltree"
)

// refuseV1alpha1 reports whether parent has that version. The error shows its ports in the present form.
func refuseV1alpha1(parent *krm.Object, report *krm.Report) bool {
	if parent.APIVersion != v1alpha2.GroupVersion.Group+"/v1alpha1" {
		return false
	}
	var ports []struct {
		Public int32 `json:"publicPort"`
		Target int32 `json:"targetPort"`
	}
	if list := yamltree.Get(parent.Tree(), "spec", "ports"); list != nil {
		yamltree.Decode(list, &ports)
	}
	const rule = "{port: {number: %d}, backend: {service: {name: SERVICE, port: {number: %d}}}}"
	var rules []string
	for _, port := range ports {
		rules = append(rules, fmt.Sprintf(rule, port.Public, cmp.Or(port.Target, port.Public)))
	}
	report.Errorf(field.NewPath("apiVersion"),
		"v1alpha1 is not supported; use %s, move spec.selector into a Service, and replace spec.ports with rules: [%s]",
		v1alpha2.GroupVersion, cmp.Or(strings.Join(rules, ", "), fmt.Sprintf(rule, 80, 80)))
	return true
}
