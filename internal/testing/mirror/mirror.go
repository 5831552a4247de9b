// Package mirror is a made-up function, which shows all that a new kind needs.
// A Mirror yields an OnionService for each of its copies.
package mirror

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
)

type mirror struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		Copies int             `json:"copies"`
		Rules  []v1alpha2.Rule `json:"rules"`
	} `json:"spec"`
}

// New returns the function.
func New(*config.Config) krm.Function {
	return krm.Function{Name: "mirror", Kinds: krm.Kinds{{
		GroupKind: schema.GroupKind{Group: "example.com", Kind: "Mirror"},
		Children:  []string{v1alpha2.Kind},
		Expand: func(_ context.Context, run *krm.Run, parents []*krm.Object) []krm.Family {
			return parallel.Map(parents, func(o *krm.Object) krm.Family { return expand(o, run.Findings.On(o)) })
		},
	}}}
}

var hasCopies = &krm.Label{Topic: krm.TopicAddress, Changed: "it goes from {old} to {value} addresses"}

func (m *mirror) facts(children []krm.Child) []krm.Fact {
	fact := hasCopies.Of("", fmt.Sprint(len(children)))
	fact.Row = func() krm.Row {
		return krm.Row{List: "onions", Cells: []string{fmt.Sprintf("(%d mirrors)", len(children)), "", ""}, Fields: m.Spec}
	}
	return []krm.Fact{fact}
}

func expand(parent *krm.Object, report *krm.Report) krm.Family {
	var m mirror
	report.Decode(&m)
	family := krm.Family{Parent: parent, Facts: m.facts}
	for i := range m.Spec.Copies {
		family.Children = append(family.Children, &v1alpha2.OnionService{
			TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha2.GroupVersion.String(), Kind: "OnionService"},
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("%s-%d", m.Name, i+1), Namespace: m.Namespace},
			Spec:       v1alpha2.OnionServiceSpec{Rules: m.Spec.Rules},
		})
	}
	return family
}
