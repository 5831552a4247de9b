package migrate

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/seal"
)

// operator is one of the three programs that precast replaces.
type operator struct {
	name string
	// parents are the kinds that it expands.
	parents []kind
	// harm is what it does if it runs beside precast's output.
	harm string
}

var (
	torController = &operator{
		name: "tor-controller", parents: []kind{balancedKind, onionKind, torKind},
		harm: "resets each Deployment that it owns, and makes a new identity for a missing key",
	}
	egressOperator = &operator{
		name: "egress-operator", parents: []kind{gatewayKind},
		harm: "resets every gateway, whoever owns it",
	}
	awsSSM = &operator{
		name: "aws-ssm", parents: []kind{secretKind},
		harm: "writes to each Secret while Sealed Secrets takes it over",
	}
	operators = []*operator{torController, egressOperator, awsSSM}
	// controllers are the two whose move takes the status writer.
	controllers = []*operator{torController, egressOperator}
)

func includesController(list []*operator) bool {
	return slices.Contains(list, torController) || slices.Contains(list, egressOperator)
}

// Gone takes the place of a Deployment's name to say that an operator no longer runs anywhere.
const Gone = "none"

// Scope says which operators a command is about. The zero value means all that can be found.
type Scope struct {
	// Only names the operators to move.
	Only []string
	// Deployments gives an operator's Deployment as NAMESPACE/NAME, or as [Gone].
	Deployments map[string]string
	// Accepted names the parents, as KIND/NAMESPACE/NAME, that may serve other than they do now.
	Accepted []string
}

// Check reports a name that is not an operator's.
func (s Scope) Check() error {
	names := slices.Clone(s.Only)
	for name, deployment := range s.Deployments {
		names = append(names, name)
		if deployment != Gone && strings.Count(deployment, "/") != 1 {
			return fmt.Errorf("--operator: write %s=NAMESPACE/DEPLOYMENT, or %[1]s=%s", name, Gone)
		}
	}
	for _, name := range names {
		if !slices.ContainsFunc(operators, func(op *operator) bool { return op.name == name }) {
			return fmt.Errorf("%q is not an operator; use tor-controller, egress-operator or aws-ssm", name)
		}
	}
	return nil
}

func (s Scope) has(op *operator) bool { return len(s.Only) == 0 || slices.Contains(s.Only, op.name) }

// find returns an operator's Deployments. tor-controller may have one in each of several namespaces.
func (s Scope) find(op *operator, live objects) []*object {
	return slices.DeleteFunc(live.sorted(deploymentKind), func(d *object) bool {
		if given := s.Deployments[op.name]; given != "" {
			return given != d.GetNamespace()+"/"+d.GetName()
		}
		return !op.runsIn(d)
	})
}

const (
	nameLabel = "app.kubernetes.io/name"
	// managerSuffix ends the Deployment's name in the plain manifests of both controllers.
	managerSuffix = "-controller-manager"
)

// runsIn goes by what the operator's chart or manifests call its Deployment and its image.
func (op *operator) runsIn(deployment *object) bool {
	// A gateway inherits its parent's labels, and may have any name.
	if deployment.annotation(api.OwnerAnnotation) != "" || deployment.label(api.GatewayLabel) != "" {
		return false
	}
	return deployment.label(nameLabel) == op.name || deployment.GetName() == op.name+managerSuffix ||
		slices.ContainsFunc(containersOf(deployment), op.isImageOf)
}

func (op *operator) isImageOf(container *object) bool {
	repository, _, _ := strings.Cut(container.text("image"), "@")
	name, _, _ := strings.Cut(path.Base(repository), ":")
	return name == op.name
}

func containersOf(deployment *object) []*object {
	return deployment.items("spec", "template", "spec", "containers")
}

// stoppedAnnotation, on an operator's Deployment, holds the replicas that it had until it was stopped.
const stoppedAnnotation = "precast.dev/stopped-replicas"

func replicasOf(deployment *object) int64 { return deployment.number("spec", "replicas") }

// usualReplicas returns the size of an operator that runs, or that is started again.
func usualReplicas(deployment *object) int64 {
	before, _ := strconv.ParseInt(deployment.annotation(stoppedAnnotation), 10, 32)
	if replicas := replicasOf(deployment); replicas > 0 {
		return replicas
	}
	return max(before, 1)
}

func scaleDown(deployment *object) {
	deployment.annotate(stoppedAnnotation, strconv.FormatInt(usualReplicas(deployment), 10))
	deployment.set(int64(0), "spec", "replicas")
}

func scaleUp(deployment *object) {
	deployment.set(usualReplicas(deployment), "spec", "replicas")
	deployment.remove("metadata", "annotations", stoppedAnnotation)
}

// survey is a snapshot, sorted into operators and families.
type survey struct {
	snapshot
	scope Scope
	// deployments are those of each operator in the scope.
	deployments map[*operator][]*object
	helmRecords map[*object][]*object
	// rendered is what the manifests render, for the commands that read them.
	rendered objects
	// unread says that the render read no parameter.
	unread bool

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
		snapshot: live, scope: scope, deployments: map[*operator][]*object{}, helmRecords: map[*object][]*object{},
		byParent: map[krm.ID]*family{}, parents: map[types.UID]*object{},
	}
	for _, op := range s.operators() {
		s.deployments[op] = scope.find(op, s.live)
		if given := scope.Deployments[op.name]; given != "" && given != Gone && len(s.deployments[op]) == 0 {
			return nil, fmt.Errorf("--operator: there is no Deployment %s; correct it, or write %s=%s", given, op.name, Gone)
		}
	}
	for _, parent := range s.live.sorted(customKinds...) {
		s.parents[parent.GetUID()] = parent
	}
	for _, o := range s.live.sorted() {
		if s.parents[o.GetUID()] == o || o.is(secretKind) && seal.HasOperatorAnnotations(o.GetAnnotations()) {
			s.family(api.Owner(o.GetKind(), o.GetName()), o).parent = o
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
func (s *survey) lostLabels(saved objects) []string {
	live := cmp.Or(s.live[gatewayNamespace], saved[gatewayNamespace])
	lost := missingFrom(live.keys("metadata", "labels"), saved[gatewayNamespace].keys("metadata", "labels"))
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
