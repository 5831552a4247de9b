package migrate

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/seal"
)

// survey is a snapshot, sorted into operators and families.
type survey struct {
	snapshot
	scope Scope
	// deployments are those of each operator in the scope.
	deployments map[*operator][]*object
	// rendered is what the manifests render, for the commands that read them.
	rendered objects

	byParent map[krm.ID]*family
	parents  map[types.UID]*object
}

// family is a parent, with its children as they are and as precast renders them.
type family struct {
	id       krm.ID
	kind     kind
	operator *operator
	// parent is nil if it is not in the cluster. A Secret is a parent while it has aws-ssm's annotations.
	parent *object
	// children are the live objects that the parent owns, or did until the handover, or that have its mark.
	children []*object
	rendered []*object
}

// stage is how far a parent has come.
type stage string

const (
	stageOperator   stage = "operator"
	stageHandedOver stage = "handed-over"
	stagePrecast    stage = "precast"
	stageNew        stage = "new"
)

func newSurvey(live snapshot, scope Scope) (*survey, error) {
	s := &survey{
		snapshot: live, scope: scope, deployments: map[*operator][]*object{},
		byParent: map[krm.ID]*family{}, parents: map[types.UID]*object{},
	}
	for _, op := range s.operators() {
		var err error
		if s.deployments[op], err = scope.find(op, s.live); err != nil {
			return nil, err
		}
	}
	for _, parent := range s.live.sorted(customKinds...) {
		s.parents[parent.GetUID()] = parent
		s.family(parent.GetKind(), parent, parent.GetName()).parent = parent
	}
	for _, o := range s.live.sorted() {
		if o.is(secretKind) && seal.HasOperatorAnnotations(o.GetAnnotations()) {
			s.family(secretKind.Kind, o, o.GetName()).parent = o
		}
		if f := s.familyOf(o); f != nil {
			f.children = append(f.children, o)
		}
	}
	return s, nil
}

// compare adds what the manifests render.
func (s *survey) compare(rendered objects) {
	s.rendered = rendered
	for _, o := range rendered.sorted() {
		if f := s.familyNamed(o.annotation(api.OwnerAnnotation), o); f != nil {
			f.rendered = append(f.rendered, o)
		}
	}
}

// familyOf returns the family in which a live object is a child, or nil.
func (s *survey) familyOf(o *object) *family {
	if owner := s.ownerOf(o); owner != nil {
		return s.byParent[owner.id()]
	}
	if isMarked(o) {
		return s.familyNamed(o.annotation(api.OwnerAnnotation), o)
	}
	_, parent := findReceipt(o)
	return s.familyNamed(parent, o)
}

// familyNamed takes a parent as a child's mark names it.
func (s *survey) familyNamed(mark string, child *object) *family {
	kindName, name, _ := strings.Cut(mark, "/")
	return s.family(kindName, child, name)
}

// family returns nil if no operator has such a kind. The namespace is that of member.
func (s *survey) family(kindName string, member *object, name string) *family {
	for _, op := range operators {
		for _, k := range op.parents {
			if k.Kind != kindName {
				continue
			}
			id := k.id(member.GetNamespace(), name)
			if s.byParent[id] == nil {
				s.byParent[id] = &family{id: id, kind: k, operator: op}
			}
			return s.byParent[id]
		}
	}
	return nil
}

// ownerOf goes by UID, since tor-controller misspells the kind in some references.
func (s *survey) ownerOf(o *object) *object {
	for _, reference := range o.items("metadata", "ownerReferences") {
		if owner := s.parents[types.UID(reference.text("uid"))]; owner != nil {
			return owner
		}
	}
	return nil
}

func (s *survey) operators() []*operator {
	return slices.DeleteFunc(slices.Clone(operators), func(op *operator) bool { return !s.scope.has(op) })
}

// families returns those of the given operators, in order.
func (s *survey) families(of ...*operator) (families []*family) {
	for _, id := range slices.SortedFunc(maps.Keys(s.byParent), compareIDs) {
		if f := s.byParent[id]; slices.Contains(of, f.operator) {
			families = append(families, f)
		}
	}
	return families
}

func (s *survey) stage(f *family) stage {
	deployment := f.deployment()
	switch {
	case f.parent == nil && len(f.children) == 0:
		return stageNew
	case f.kind == secretKind && f.parent == nil:
		return stagePrecast
	case f.kind == secretKind && isOfferedToSealing(f.parent):
		return stageHandedOver
	case deployment == nil || s.ownerOf(deployment) != nil:
		return stageOperator
	case isMarked(deployment):
		return stagePrecast
	}
	return stageHandedOver
}

// isLeftBehind reports whether an operator runs a parent that the manifests do not expand.
func (s *survey) isLeftBehind(f *family) bool {
	if f.kind == secretKind {
		return f.parent != nil && f.sealed() == nil && s.isFilledByAWSSSM(f.parent)
	}
	return f.parent != nil && len(f.rendered) == 0 && s.stage(f) != stagePrecast
}

func (f *family) deployment() *object { return firstOf(deploymentKind, f.children) }

func (f *family) renderedDeployment() *object { return firstOf(deploymentKind, f.rendered) }

// sealed returns the rendered SealedSecret that will fill a Secret, or nil.
func (f *family) sealed() *object {
	if sealed := firstOf(sealedKind, f.rendered); sealed != nil && sealed.GetName() == f.id.Name {
		return sealed
	}
	return nil
}

func (f *family) mark() string { return api.Owner(f.id.Kind, f.id.Name) }

// isMarked reports whether precast rendered an object.
func isMarked(o *object) bool { return o.annotation(api.OwnerAnnotation) != "" }
