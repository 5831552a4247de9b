package migrate

import (
	"context"

	"github.com/precast-krm/precast/internal/host"
)

// Cleanup removes the stopped operators, once precast runs all that they did.
func (m *Migration) Cleanup(ctx context.Context) error {
	s, err := m.survey(ctx)
	if err != nil {
		return err
	}
	s.checkStopped()
	var changes []change
	var names []string
	for _, op := range s.operators() {
		names = append(names, op.name)
		for _, f := range s.families(op) {
			s.checkOrphans(f)
			s.checkTakenOver(f)
			if s.isLeftBehind(f) {
				s.block("NotMoved", f.id, "precast does not run it yet",
					"Finish the move until `precast-migrate verify` passes, or delete it")
			}
			if admitted := s.admitted(f); admitted != nil {
				changes = append(changes, deletion(admitted, "delete tor-controller's copy of the clients' keys"))
			}
		}
		for _, deployment := range s.deployments[op] {
			for _, o := range s.installation(op, deployment) {
				changes = append(changes, deletion(o, "delete"))
			}
			s.noteWhatIsLeft(op, deployment)
		}
	}
	if len(s.Blockers) > 0 {
		s.Notes = nil // They are about what is left after a cleanup.
	}
	if err := m.begin(ctx, &s.findings, nil, changes); err != nil {
		return err
	}
	if err := m.apply(ctx, changes); err != nil {
		return err
	}
	return m.finish(nil, "Removed "+join(names)+". CRDs, namespaces, keys and the gateways' shared policy stay.")
}

func (s *survey) checkStopped() {
	for _, d := range s.operatorDeployments() {
		if replicasOf(d) > 0 && d.annotation(stoppedAnnotation) != "" {
			s.block("OperatorRunning", d, startedAgain(d), "Suspend that deploy tool. "+handoverCure)
		} else if replicasOf(d) > 0 {
			s.block("OperatorRunning", d, "it still runs, and undoes each deploy", handoverCure+", or leave it out with --only")
		}
	}
}

func (s *survey) noteWhatIsLeft(op *operator, deployment *object) {
	if s.isInOtherChart(op, deployment) {
		s.note(deployment, "the Helm release "+releaseOf(deployment)+" is not the operator's own chart, so it stays",
			"Take the operator out of that chart, and keep its CRDs in it: Helm deletes what leaves a chart")
	}
	if tool := host.SyncedBy(deployment); tool != "" {
		s.note(deployment, tool+" would install it again, and would delete the CRDs if it pruned",
			"Delete that without its resources: in Flux while it is suspended, in Argo CD with --cascade=false")
	}
	if op == awsSSM {
		s.note(deployment, "its AWS credentials stay valid", "Revoke them")
	}
}
