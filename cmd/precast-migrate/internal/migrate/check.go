package migrate

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/host"
)

// checker finds what stands in the way of a step.
type checker struct {
	*survey
	*findings
}

func (c checker) checkOperator(op *operator) {
	held := slices.IndexFunc(c.families(op), func(f *family) bool {
		return c.stage(f) == stageOperator && (len(f.rendered) > 0 || c.scope.has(op) && c.isLeftBehind(f))
	})
	switch {
	case held < 0:
	case !c.scope.has(op):
		c.block("OperatorLeftOut", op.name,
			fmt.Sprintf("the manifests expand its %s, but --only leaves it running, and it %s", c.families(op)[held].id,
				op.harm),
			"Add it to --only, or keep its parents out of these manifests")
	case len(c.deployments[op]) == 0 && c.scope.Deployments[op.name] != Gone:
		c.block("OperatorNotFound", op.name,
			fmt.Sprintf("%s is its own, but no Deployment has its name or image", c.families(op)[held].id),
			fmt.Sprintf("Pass --operator %s=NAMESPACE/DEPLOYMENT, or %[1]s=%s if it no longer runs", op.name, Gone))
	}
	for _, deployment := range c.deployments[op] {
		if deployment.annotation(stoppedAnnotation) != "" && replicasOf(deployment) > 0 {
			c.note(deployment, startedAgain(deployment), "Suspend that deploy tool, or it will do so after every handover")
		}
	}
}

// startedAgain says who undid the stopping of an operator.
func startedAgain(deployment *object) string {
	who := cmp.Or(host.SyncedBy(deployment), "a deploy tool")
	if manager := managerOf(deployment, "f:spec", "f:replicas"); manager != "" {
		who += fmt.Sprintf(" (the field manager %q)", manager)
	}
	return "it was stopped, and " + who + " has started it again"
}

// checkDeployTools names what would undo a handover.
func (c checker) checkDeployTools() {
	tools := sets.New[string]()
	for _, op := range c.operators() {
		for _, deployment := range c.deployments[op] {
			tools.Insert(host.SyncedBy(deployment))
		}
		for _, f := range c.families(op) {
			if f.parent != nil && c.stage(f) == stageOperator {
				tools.Insert(host.SyncedBy(f.parent))
			}
		}
	}
	for _, tool := range sets.List(tools.Delete("")) {
		c.note(tool, "a sync would start an operator again, put its CRD back, or reset a Secret",
			"Suspend it before the handover")
	}
}

func (c checker) checkFamily(f *family) {
	if f.hasKey() && f.parent != nil && (len(f.rendered) > 0 || c.isLeftBehind(f)) {
		c.checkIdentity(f)
	}
	if c.isLeftBehind(f) {
		c.block("NotInManifests", f.id, "it is in the cluster, but the manifests render nothing for it", c.leftBehindCure(f))
	}
	if len(f.rendered) == 0 {
		return
	}
	for _, child := range f.rendered {
		c.checkChild(f, child)
	}
	c.checkLeftovers(f)
	switch f.kind {
	case secretKind:
		c.checkSecret(f)
	case gatewayKind:
		c.checkGateway(f)
	default:
		c.checkClients(f)
		c.checkMounts(f)
	}
}

func (c checker) leftBehindCure(f *family) string {
	switch {
	case c.ownerOf(f.parent) != nil:
		return fmt.Sprintf("It is a backend of %s: have that rendered with enough spec.backends, or delete the backend",
			c.ownerOf(f.parent))
	case len(f.rendered) > 0:
		return "They render it under another name. Leave out " + api.RollAnnotation + " until after the move"
	case c.rendered[f.id] != nil && f.kind == secretKind:
		return "Give it aws-ssm's annotations in the manifests, and check the setting ssm.labelSelector"
	case c.rendered[f.id] != nil:
		return "Add " + f.id.Kind + " to the setting onion.kinds"
	}
	return "Add it to the manifests, in this namespace, or delete it. `precast-migrate export` prints it"
}

// immutableFields are those of children that the API server lets nobody change.
var immutableFields = map[kind][]string{
	deploymentKind: {"spec", "selector"},
	bindingKind:    {"roleRef"},
	serviceKind:    {"spec", "clusterIP"},
}

func (c checker) checkChild(f *family, child *object) {
	live := c.live[child.id()]
	switch path := immutableFields[child.kind()]; {
	case c.unserved[child.kind().GroupKind()]:
		c.block("KindNotServed", f.id, "it renders a "+child.GetKind()+", and the cluster has no such kind",
			"Install the controller that defines it, such as Sealed Secrets or the Prometheus operator")
	case live == nil:
	case path != nil && child.field(path...) != nil && !reflect.DeepEqual(child.field(path...), live.field(path...)):
		c.block("ImmutableField", child, fmt.Sprintf("its %s cannot change, and differs in the manifests", path[len(path)-1]),
			"Take out the patch that changes it, or add one that renders the live value")
	case c.familyOf(live) == nil:
		c.note(child, "it exists, and is no operator's; the deploy will write over it", "")
	}
}

// checkLeftovers names the children that precast does not render.
func (c checker) checkLeftovers(f *family) {
	for _, child := range f.children {
		switch {
		case c.rendered[child.id()] != nil || isMarked(child):
		case child.is(deploymentKind):
			c.block("ChildNotRendered", f.id,
				fmt.Sprintf("the manifests do not replace its %s, so clients would stay on it", child),
				"Leave the setting egress.namespace alone, and take out any patch that renames a child")
		case child.is(budgetKind):
			c.note(f.id, fmt.Sprintf("nothing will manage its %s", child), "Set egress.podDisruptionBudgets: true")
		case child.is(serviceKind), child.is(monitorKind):
			c.note(f.id, fmt.Sprintf("nothing will manage its %s", child),
				"Delete it afterwards, or bring the manifests into line")
		}
	}
}
