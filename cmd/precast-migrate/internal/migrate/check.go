package migrate

import (
	"cmp"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/secret/seal"
)

// checker finds what stands in the way of a step.
type checker struct {
	*survey
	*findings
}

// blockUnlessAccepted is for a change that the user may mean.
func (c checker) blockUnlessAccepted(reason string, f *family, message, cure string) {
	name := path.Join(f.id.Kind, f.id.Namespace, f.id.Name)
	if slices.Contains(c.scope.Accepted, name) {
		c.note(f.id, "accepted: "+message, "")
		return
	}
	c.block(reason, f.id, message, cure+", or pass --accept "+name)
}

func (c checker) checkOperator(op *operator) {
	families := c.families(op)
	held := slices.IndexFunc(families, func(f *family) bool {
		return c.stage(f) == stageOperator && (len(f.rendered) > 0 || c.scope.has(op) && c.isLeftBehind(f))
	})
	switch {
	case held < 0:
	case !c.scope.has(op):
		c.block("OperatorLeftOut", op.name,
			fmt.Sprintf("the manifests expand its %s, but --only leaves it running, and it %s", families[held].id, op.harm),
			"Add it to --only, or keep its parents out of these manifests")
	case len(c.deployments[op]) == 0 && c.scope.Deployments[op.name] != Gone:
		c.block("OperatorNotFound", op.name, "it has "+families[held].id.String()+", but no Deployment has its name or image",
			fmt.Sprintf("Pass --operator %s=NAMESPACE/DEPLOYMENT, or %[1]s=%s if it no longer runs", op.name, Gone))
	}
}

// startedAgain says who undid the stopping of an operator.
func startedAgain(deployment *object) string {
	return fmt.Sprintf("it was stopped, and %s (the field manager %q) has started it again",
		cmp.Or(host.SyncedBy(deployment), "a deploy tool"), managerOf(deployment, "f:spec", "f:replicas"))
}

// checkDeployTools names what would undo a handover.
func (c checker) checkDeployTools() {
	tools := sets.New[string]()
	for _, deployment := range c.operatorDeployments() {
		tools.Insert(host.SyncedBy(deployment))
	}
	for _, f := range c.families(c.operators()...) {
		if f.parent != nil && c.stage(f) == stageOperator {
			tools.Insert(host.SyncedBy(f.parent))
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
	c.checkInManifests(f)
	for _, child := range f.rendered {
		c.checkChild(f, child)
	}
	if len(f.rendered) > 0 {
		c.checkLeftovers(f)
		c.checkMounts(f)
	}
	if f.kind == secretKind {
		c.checkSecret(f)
	}
}

// checkInManifests finds what would run on with nobody to manage it.
func (c checker) checkInManifests(f *family) {
	c.checkOrphans(f)
	if !c.isLeftBehind(f) {
		return
	}
	cure := "Add it to the manifests, in this namespace, or delete it. `precast-migrate export` prints it"
	if front := c.ownerOf(f.parent); front != nil {
		cure = "It is a backend of " + front.String() + ": render that with enough spec.backends, or delete the backend"
	} else if c.rendered[f.id] != nil {
		cure = "Give it aws-ssm's annotations in the manifests, and check the setting ssm.labelSelector"
	}
	c.block("NotInManifests", f.id, "it is in the cluster, but the manifests render nothing for it", cure)
}

func (c checker) checkOrphans(f *family) {
	if !f.isOrphaned() {
		return
	}
	var names []string
	for _, child := range f.children {
		names = append(names, strings.ToLower(child.GetKind())+"/"+child.GetName())
	}
	c.block("Orphaned", f.id, "it was deleted after the handover, and its children run on",
		"Create it again, or run `kubectl delete -n "+f.children[0].GetNamespace()+" "+strings.Join(names, " ")+"`")
}

// immutableFields are those of children that the API server lets nobody change.
var immutableFields = map[kind][]string{
	deploymentKind: {"spec", "selector"},
	bindingKind:    {"roleRef"},
	serviceKind:    {"spec", "clusterIP"},
}

func (c checker) checkChild(f *family, child *object) {
	live, path := c.live[child.id()], immutableFields[child.kind()]
	switch {
	case c.unserved[child.kind()]:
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
			c.block("ChildNotRendered", f.id, "the manifests do not replace its "+child.String()+", so clients would stay on it",
				"Leave the setting egress.namespace alone, and take out any patch that renames a child")
		case child.is(serviceKind), child.is(monitorKind), child.is(budgetKind):
			c.note(f.id, fmt.Sprintf("nothing will manage its %s", child),
				"Delete it afterwards, or take the settings and the resource from `precast-migrate export`")
		}
	}
}

// managedAnnotation lets the Sealed Secrets controller take over a Secret that it did not make.
// It must be on the live Secret: in the SealedSecret it does nothing.
const managedAnnotation = "sealedsecrets.bitnami.com/managed"

func isOfferedToSealing(secret *object) bool { return secret.annotation(managedAnnotation) == "true" }

func isUnsealed(secret *object) bool {
	owner := metav1.GetControllerOfNoCopy(secret)
	return owner != nil && owner.Kind == sealedKind.Kind
}

// isFilledByAWSSSM reports whether the operator's label selector admits an annotated Secret.
func (s *survey) isFilledByAWSSSM(secret *object) bool {
	return len(s.deployments[awsSSM]) == 0 || slices.ContainsFunc(s.deployments[awsSSM], func(d *object) bool {
		selector, err := labels.Parse(s.settingsOf(awsSSM, d).labelSelector())
		return err != nil || selector.Matches(labels.Set(secret.GetLabels()))
	})
}

// isOpenEnded reports whether a family is a Secret whose entries are named by its parameters.
func (f *family) isOpenEnded() bool {
	return f.parent != nil &&
		slices.Contains([]string{seal.Directory, seal.StringList}, seal.OperatorType(f.parent.GetAnnotations()))
}

// checkSecret looks for what the SealedSecret would take away, as it replaces all of its Secret.
func (c checker) checkSecret(f *family) {
	live, sealed := c.live[f.id], c.rendered.sealedFor(f.id)
	if live == nil || sealed == nil || isUnsealed(live) {
		return
	}
	if f.parent == nil && !isOfferedToSealing(live) {
		c.block("SecretNotManaged", f.id, "it exists and is not aws-ssm's, so Sealed Secrets would refuse to fill it",
			"Keep it out of the manifests until the move is done, or annotate the live Secret "+managedAnnotation+"=true")
		return
	}

	if lost := missingFrom(sealed.keys("spec", "encryptedData"), live.keys("data")); len(lost) > 0 {
		c.block("EntryLost", f.id, "it would lose the entry "+join(lost),
			"Add the entry to the Secret in the manifests. If no workload reads it, remove it from the live Secret")
	}
	c.checkSecretCanChange(live, sealed)
	if release := releaseOf(live); release != "" && live.annotation(host.HelmKeepAnnotation) != "keep" {
		c.block("HeldByHelm", f.id, fmt.Sprintf("the Helm release %s would delete it once it leaves the chart", release),
			fmt.Sprintf("Annotate it %s: keep in the chart, and upgrade the release", host.HelmKeepAnnotation))
	}
	for _, part := range []string{"labels", "annotations"} {
		lost := missingFrom(sealed.keys("spec", "template", "metadata", part), live.keys("metadata", part))
		lost = missingFrom([]string{managedAnnotation, api.ManagedByLabel}, lost)
		lost = slices.DeleteFunc(lost, host.IsTracking)
		lost = slices.DeleteFunc(lost, seal.IsOperatorAnnotation)
		if len(lost) > 0 {
			c.note(f.id, fmt.Sprintf("it will lose the %s %s", part, join(lost)), "Add those that you need to the manifests")
		}
	}
}

func (c checker) checkSecretCanChange(live, sealed *object) {
	const cure = "Make the manifests match, or replace the live Secret before the move"
	liveType, sealedType := cmp.Or(live.text("type"), "Opaque"), cmp.Or(sealed.text("spec", "template", "type"), "Opaque")
	if sealedType != liveType {
		c.block("ImmutableField", live, fmt.Sprintf("its type cannot change from %s to %s", liveType, sealedType), cure)
	}
	added := missingFrom(live.keys("data"), sealed.keys("spec", "encryptedData"))
	if live.field("immutable") == true && len(added) > 0 {
		c.block("ImmutableField", live, "it is immutable, so it cannot gain the entry "+join(added), cure)
	}
}
