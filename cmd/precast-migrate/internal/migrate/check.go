package migrate

import (
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/krm"
)

// blockUnlessAccepted is for a change or a loss that the user may mean.
func (s *survey) blockUnlessAccepted(reason string, id krm.ID, message, cure string) {
	name := path.Join(id.Kind, id.Namespace, id.Name)
	if slices.Contains(s.scope.Accepted, name) {
		s.note(id, "accepted: "+message, "")
		return
	}
	s.block(reason, id, message, cure+", or pass --accept "+name)
}

func (s *survey) checkOperator(op *operator) {
	families := s.families(op)
	held := slices.IndexFunc(families, func(f *family) bool {
		return s.stage(f) == stageOperator && (len(f.rendered) > 0 || s.scope.has(op) && s.isLeftBehind(f))
	})
	switch {
	case held < 0:
	case !s.scope.has(op):
		s.block("OperatorLeftOut", op.name,
			fmt.Sprintf("the manifests expand its %s, but --only leaves it running, to undo each deploy", families[held].id),
			"Add it to --only, or keep its parents out of these manifests")
	case len(s.deployments[op]) == 0 && s.scope.Deployments[op.name] != Gone:
		s.block("OperatorNotFound", op.name, "it has "+families[held].id.String()+", but no Deployment has its name or image",
			fmt.Sprintf("Pass --operator %s=NAMESPACE/DEPLOYMENT, or %[1]s=%s if it no longer runs", op.name, Gone))
	}
}

// checkDeployTools names what would undo a handover.
func (s *survey) checkDeployTools() {
	tools := sets.New[string]()
	for _, deployment := range s.operatorDeployments() {
		tools.Insert(host.SyncedBy(deployment))
	}
	for _, f := range s.families(s.operators()...) {
		if f.parent != nil && s.stage(f) == stageOperator {
			tools.Insert(host.SyncedBy(f.parent))
		}
	}
	for _, tool := range sets.List(tools.Delete("")) {
		s.note(tool, "a sync would start an operator again, put its CRD back, or reset a Secret",
			"Suspend it before the handover")
	}
}

func (s *survey) checkFamily(f *family) {
	if f.hasKey() && f.parent != nil && (len(f.rendered) > 0 || s.isLeftBehind(f)) {
		s.checkIdentity(f)
	}
	s.checkInManifests(f)
	for _, child := range f.rendered {
		s.checkChild(f, child)
	}
	if len(f.rendered) > 0 {
		s.checkLeftovers(f)
		s.checkMounts(f)
	}
	if f.kind == secretKind {
		s.checkSecret(f)
	}
}

// checkInManifests finds what would run on with nobody to manage it.
func (s *survey) checkInManifests(f *family) {
	s.checkOrphans(f)
	if !s.isLeftBehind(f) {
		return
	}
	cure := "Add it to the manifests, in this namespace, or delete it. `precast-migrate export` prints it"
	if front := s.ownerOf(f.parent); front != nil {
		cure = "It is a backend of " + front.String() + ": render that with enough spec.backends, or delete the backend"
	} else if s.rendered[f.id] != nil {
		cure = "Give it aws-ssm's annotations in the manifests, and check the setting ssm.labelSelector"
	}
	s.block("NotInManifests", f.id, "it is in the cluster, but the manifests render nothing for it", cure)
}

func (s *survey) checkOrphans(f *family) {
	if !f.isOrphaned() {
		return
	}
	var names []string
	for _, child := range f.children {
		names = append(names, strings.ToLower(child.GetKind())+"/"+child.GetName())
	}
	s.block("Orphaned", f.id, "it was deleted after the handover, and its children run on",
		"Create it again, or run `kubectl delete -n "+f.children[0].GetNamespace()+" "+strings.Join(names, " ")+"`")
}

// immutableFields are those of children that the API server lets nobody change.
var immutableFields = map[kind][]string{
	deploymentKind: {"spec", "selector"},
	bindingKind:    {"roleRef"},
	serviceKind:    {"spec", "clusterIP"},
}

func (s *survey) checkChild(f *family, child *object) {
	live, path := s.live[child.id()], immutableFields[child.kind()]
	switch {
	case s.unserved[child.kind()]:
		s.block("KindNotServed", f.id, "it renders a "+child.GetKind()+", and the cluster has no such kind",
			"Install the controller that defines it, such as Sealed Secrets or the Prometheus operator")
	case live == nil:
	case path != nil && child.field(path...) != nil && !reflect.DeepEqual(child.field(path...), live.field(path...)):
		s.block("ImmutableField", child, fmt.Sprintf("its %s cannot change, and differs in the manifests", path[len(path)-1]),
			"Take out the patch that changes it, or add one that renders the live value")
	case s.familyOf(live) == nil && live != f.parent:
		s.blockUnlessAccepted("NameTaken", live.id(),
			"it is no operator's, and a child of "+f.id.String()+" would replace it", "Give it another name")
	}
}

// checkLeftovers names the children that precast does not render.
func (s *survey) checkLeftovers(f *family) {
	for _, child := range f.children {
		switch {
		case s.rendered[child.id()] != nil || isMarked(child):
		case child.is(deploymentKind):
			s.block("ChildNotRendered", f.id, "the manifests do not replace its "+child.String()+", so clients would stay on it",
				"Leave the setting egress.namespace alone, and take out any patch that renames a child")
		case child.is(serviceKind), child.is(monitorKind), child.is(budgetKind):
			s.note(f.id, fmt.Sprintf("nothing will manage its %s", child),
				"Delete it afterwards, or take the settings and the resource from `precast-migrate export`")
		}
	}
}
