package egress

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
)

var annotationsPath = field.NewPath("metadata", "annotations")

// allowedNamespaces returns the namespaces that the gateway admits, sorted. None means all.
func (g *gateway) allowedNamespaces() []string {
	names := strings.Fields(strings.ReplaceAll(g.annotations[api.AllowedNamespacesAnnotation], ",", " "))
	slices.Sort(names)
	return slices.Compact(names)
}

func (g *gateway) namespaceSelector() *metav1.LabelSelector {
	selector := &metav1.LabelSelector{}
	if names := g.allowedNamespaces(); len(names) > 0 {
		// The API server keeps this label equal to the name, so a namespace cannot pose as another.
		selector.MatchExpressions = []metav1.LabelSelectorRequirement{
			{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: names},
		}
	}
	return selector
}

// checkAllowedNamespaces refuses a blank annotation, which would admit every namespace.
func (g *gateway) checkAllowedNamespaces(report *krm.Report) {
	const annotation = api.AllowedNamespacesAnnotation
	path, names := annotationsPath.Key(annotation), g.allowedNamespaces()
	if _, isSet := g.annotations[annotation]; isSet && len(names) == 0 {
		report.Errorf(path, `is blank; list namespaces, as in "shop, billing", or remove it to admit all`)
	}
	for _, name := range names {
		report.CheckNamespace(path, name)
	}
}
