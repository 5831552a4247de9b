package migrate

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/krm"
)

// survey is the cluster, sorted into operators and families, and what a command has found in it.
type survey struct {
	findings
	scope Scope
	// These are the objects as they are, as the manifests render them, and as the backup has them.
	live, rendered, saved objects
	// unserved are the kinds whose CRDs are not installed.
	unserved map[kind]bool

	// deployments are those of each operator in the scope. tor-controller may have one in each of several namespaces.
	deployments map[*operator][]*object
	helmRecords map[*object][]*object
	byParent    map[krm.ID]*family
	parents     map[types.UID]*object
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

func newSurvey(live objects, scope Scope) *survey {
	s := &survey{
		live: live, scope: scope, deployments: map[*operator][]*object{}, helmRecords: map[*object][]*object{},
		byParent: map[krm.ID]*family{}, parents: map[types.UID]*object{},
		findings: findings{[]finding{}, []finding{}}, // The lists are empty, not null, in JSON.
	}
	for _, parent := range s.live.sorted(customKinds...) {
		s.parents[parent.GetUID()] = parent
	}
	for _, o := range s.live.sorted() {
		if s.parents[o.GetUID()] == o || o.is(secretKind) && isAnnotatedForAWSSSM(o) {
			s.family(api.Owner(o.GetKind(), o.GetName()), o).parent = o
		}
		if f := s.familyOf(o); f != nil {
			f.children = append(f.children, o)
		}
	}
	return s
}

// compare adds what the manifests render.
func (s *survey) compare(rendered objects) {
	s.rendered = rendered
	for _, o := range rendered.sorted() {
		if f := s.family(o.annotation(api.OwnerAnnotation), o); f != nil {
			f.rendered = append(f.rendered, o)
		}
	}
}

// familyOf returns the family in which a live object is a child, or nil.
func (s *survey) familyOf(o *object) *family {
	if owner := s.ownerOf(o); owner != nil {
		return s.family(api.Owner(owner.GetKind(), owner.GetName()), owner)
	}
	_, handedOver := findReceipt(o)
	return s.family(cmp.Or(o.annotation(api.OwnerAnnotation), handedOver), o)
}

// family takes a parent as a child's mark names it, and the namespace from member.
// It returns nil if no operator has such a kind.
func (s *survey) family(mark string, member *object) *family {
	kindName, name, _ := strings.Cut(mark, "/")
	for _, op := range operators {
		if i := slices.IndexFunc(op.parents, func(k kind) bool { return k.Kind == kindName }); i >= 0 {
			id := op.parents[i].id(member.GetNamespace(), name)
			s.byParent[id] = cmp.Or(s.byParent[id], &family{id: id, kind: op.parents[i], operator: op})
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
	for _, id := range slices.SortedFunc(maps.Keys(s.byParent), krm.ID.Compare) {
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
		return f.parent != nil && s.rendered.sealedFor(f.id) == nil && s.isFilledByAWSSSM(f.parent)
	}
	return f.parent != nil && len(f.rendered) == 0 && s.stage(f) != stagePrecast
}

// isOrphaned reports whether an operator's children have outlived their parent, as they do after a handover.
func (f *family) isOrphaned() bool {
	return f.parent == nil && len(f.rendered) == 0 && len(f.children) > 0 && !slices.ContainsFunc(f.children, isMarked)
}

var gatewayNamespace = namespaceKind.id("", api.DefaultGatewayNamespace)

// shared returns the objects that the status writer's manifests replace, whichever controller moves.
func (s *survey) shared() []*object {
	if !includesController(s.operators()) {
		return nil
	}
	return s.live.sorted(namespaceKind, crdKind)
}

// lostLabels returns those that the gateways' namespace had in the backup. NetworkPolicies may select it by them.
func (s *survey) lostLabels() []string {
	live := cmp.Or(s.live[gatewayNamespace], s.saved[gatewayNamespace])
	lost := missingFrom(live.keys("metadata", "labels"), s.saved[gatewayNamespace].keys("metadata", "labels"))
	return slices.DeleteFunc(lost, host.IsTracking)
}

func (f *family) deployment() *object { return firstOf(deploymentKind, f.children) }

func (f *family) renderedDeployment() *object { return firstOf(deploymentKind, f.rendered) }

// sealedFor returns the SealedSecret that precast made for a Secret, or nil. A rolled copy has another name.
func (all objects) sealedFor(secret krm.ID) *object {
	if sealed := all[sealedKind.id(secret.Namespace, secret.Name)]; isMarked(sealed) {
		return sealed
	}
	return nil
}

// isMarked reports whether precast rendered an object.
func isMarked(o *object) bool { return o.annotation(api.OwnerAnnotation) != "" }
