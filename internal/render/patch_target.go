package render

import (
	"errors"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	settings "github.com/precast-krm/precast/api/settings/v1alpha1"
	"github.com/precast-krm/precast/internal/krm"
)

// patchTarget says which children a patch is for.
type patchTarget struct {
	selects func(*krm.Object) bool
	// namePrefix starts the name of every child that it selects.
	namePrefix string
}

func compileTarget(spec *settings.Target) (t patchTarget, err error) {
	if name, err := regexp.Compile(spec.Name); err == nil {
		t.namePrefix, _ = name.LiteralPrefix()
	}
	t.selects, err = selector(spec)
	return t, err
}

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
		return byLabel.Matches(labels.Set(o.Labels)) && byAnnotation.Matches(labels.Set(o.Annotations)) &&
			identity.MatchName(o.ID.Name) && identity.MatchNamespace(o.ID.Namespace) &&
			identity.MatchGvk(resid.Gvk{Group: o.ID.Group, Version: version, Kind: o.ID.Kind})
	}, nil
}
