package patch

import (
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	settings "github.com/precast-krm/precast/api/settings/v1alpha1"
	"github.com/precast-krm/precast/internal/krm"
)

// selector returns the test for the children that a target selects.
func selector(target *settings.Target) (func(*krm.Object) bool, error) {
	identity, identityErr := types.NewSelectorRegex(&types.Selector{ResId: resid.ResId{
		Gvk:       resid.Gvk{Group: target.Group, Version: target.Version, Kind: target.Kind},
		Name:      target.Name,
		Namespace: target.Namespace,
	}})
	byLabel, labelErr := labels.Parse(target.LabelSelector)
	byAnnotation, annotationErr := labels.Parse(target.AnnotationSelector)
	if err := errors.Join(identityErr, labelErr, annotationErr); err != nil {
		return nil, err
	}
	return func(o *krm.Object) bool {
		version := strings.TrimPrefix(o.APIVersion, o.ID.Group+"/")
		return identity.MatchGvk(resid.Gvk{Group: o.ID.Group, Version: version, Kind: o.ID.Kind}) &&
			identity.MatchName(o.ID.Name) && identity.MatchNamespace(o.ID.Namespace) &&
			byLabel.Matches(labels.Set(o.Labels)) && byAnnotation.Matches(labels.Set(o.Annotations))
	}, nil
}
