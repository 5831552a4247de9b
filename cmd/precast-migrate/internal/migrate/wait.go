package migrate

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// await calls pending until that returns "" or an error. It shows each new answer as progress.
func (m *Migration) await(ctx context.Context, pending func() (string, error)) error {
	deadline, shown := time.Now().Add(m.Timeout), ""
	// The pause grows, since one call may list a whole cluster.
	for pause := 200 * time.Millisecond; ; pause = min(pause*3/2, 10*time.Second) {
		what, err := pending()
		switch {
		case err != nil || what == "":
			return err
		case !time.Now().Before(deadline):
			return timeoutError{m.Timeout, what}
		case what != shown:
			m.logf("Waiting for %s.", what)
			shown = what
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(pause, time.Until(deadline))):
		}
	}
}

type timeoutError struct {
	waited time.Duration
	what   string
}

func (e timeoutError) Error() string {
	return fmt.Sprintf("waited %s for %s; see why, and run the same command again", e.waited, e.what)
}

// awaitStopped returns once the Deployments have no pods, and fails as soon as something starts one.
func (m *Migration) awaitStopped(ctx context.Context, deployments []*object) error {
	return m.awaitEach(ctx, deployments, func(d *object) (string, error) {
		if replicasOf(d) > 0 {
			return "", fmt.Errorf("%s: %s; suspend that tool, and run the same command again", d, startedAgain(d))
		}
		selector := decode[metav1.LabelSelector](d, "spec", "selector")
		options := metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(&selector)}
		pods, err := m.Cluster.list(ctx, podKind, d.GetNamespace(), options)
		if err != nil || !slices.ContainsFunc(pods, func(pod *object) bool { return mayRunFor(d, pod) }) {
			return "", err
		}
		return fmt.Sprintf("the pods of %s to end", d), nil
	})
}

// mayRunFor leaves out pods that have ended, and those of others: many operators share one selector.
func mayRunFor(deployment, pod *object) bool {
	phase := corev1.PodPhase(pod.text("status", "phase"))
	owner := metav1.GetControllerOfNoCopy(pod)
	ours := owner != nil && owner.Name == deployment.GetName()+"-"+pod.label("pod-template-hash")
	return ours && phase != corev1.PodFailed && phase != corev1.PodSucceeded
}

func (m *Migration) awaitStarted(ctx context.Context, deployments []*object) error {
	return m.awaitEach(ctx, deployments, func(d *object) (string, error) {
		if isRolledOut(d) {
			return "", nil
		}
		return fmt.Sprintf("%s to be ready", d), nil
	})
}

// awaitEach gives pending the latest state of each Deployment that still exists.
func (m *Migration) awaitEach(ctx context.Context, deployments []*object, pending func(*object) (string, error)) error {
	if m.Cluster.DryRun {
		return nil
	}
	return m.await(ctx, func() (what string, err error) {
		for _, d := range deployments {
			if d, err = m.Cluster.get(ctx, deploymentKind, d.id()); d != nil {
				what, err = pending(d)
			}
			if err != nil || what != "" {
				break
			}
		}
		return what, err
	})
}

// isRolledOut reports whether all of a Deployment's pods are new and available.
func isRolledOut(d *object) bool {
	wanted := replicasOf(d)
	return d.number("status", "observedGeneration") >= d.GetGeneration() && d.number("status", "replicas") == wanted &&
		d.number("status", "updatedReplicas") == wanted && d.number("status", "availableReplicas") == wanted
}
