package migrate

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/precast-krm/precast/internal/host"
)

// Cleanup removes the stopped operators, once precast runs all that they did.
func (m *Migration) Cleanup(ctx context.Context) error {
	s, err := m.survey(ctx)
	if err != nil {
		return err
	}
	c := checker{s, new(findings)}
	var changes []change
	for _, op := range s.operators() {
		c.checkStopped(op)
		for _, f := range s.families(op) {
			if c.checkMoved(f); s.admitted(f) != nil {
				const what = "delete tor-controller's copy of the clients' keys"
				changes = append(changes, deletion(s.admitted(f), what, metav1.DeletePropagationBackground))
			}
		}
		for _, deployment := range s.deployments[op] {
			installed, err := m.installation(ctx, s, op, deployment, c.findings)
			if err != nil {
				return err
			}
			for _, o := range installed {
				changes = append(changes, deletion(o, "delete", metav1.DeletePropagationBackground))
			}
			c.noteWhatIsLeft(op, deployment)
		}
	}
	if err := m.refuse(c.findings); err != nil {
		return err
	}
	if err := m.approve(changes); err != nil {
		return err
	}
	if err := m.apply(ctx, "Removing the operators.", changes); err != nil {
		return err
	}
	return m.finish("The operators are gone. Their CRDs and namespaces, the keys and the gateways' shared policy stay.")
}

func (c checker) checkStopped(op *operator) {
	for _, deployment := range c.deployments[op] {
		switch {
		case replicasOf(deployment) == 0:
		case deployment.annotation(stoppedAnnotation) != "":
			c.block("OperatorRunning", deployment, startedAgain(deployment)+"; it "+op.harm,
				"Suspend that deploy tool, run `precast-migrate handover` again, and deploy again")
		default:
			c.block("OperatorRunning", deployment, "it still runs, and "+op.harm,
				"Run `precast-migrate handover`, or leave it out with --only")
		}
	}
}

func (c checker) checkMoved(f *family) {
	const cure = "Finish the move until `precast-migrate verify` passes, or delete it"
	switch stage := c.stage(f); {
	case f.kind == secretKind && (f.parent == nil || !c.isFilledByAWSSSM(f.parent)):
	case f.parent == nil && f.deployment() == nil:
	case stage != stagePrecast:
		c.block("NotMoved", f.id, "precast does not run it yet", cure)
	case len(c.ownedKeys(f)) > 0:
		c.block("NotMoved", f.id, fmt.Sprintf("%s would still be deleted with it", c.ownedKeys(f)[0]), cure)
	case c.admitted(f) != nil && !isRolledOut(f.deployment()):
		c.block("NotMoved", f.id, "its rollout has not ended, so an old pod may still need tor-controller's Secret", cure)
	}
}

func (c checker) noteWhatIsLeft(op *operator, deployment *object) {
	if tool := host.SyncedBy(deployment); tool != "" {
		c.note(deployment, tool+" would install it again, and would delete the CRDs if it pruned",
			"Delete that without its resources: in Flux while it is suspended, in Argo CD with --cascade=false")
	}
	if op == awsSSM {
		c.note(deployment, "its AWS credentials stay valid", "Revoke them")
	}
}
