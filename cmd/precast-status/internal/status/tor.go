package status

import (
	"cmp"
	"context"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"

	"github.com/precast-krm/precast/api"
	onionv1alpha2 "github.com/precast-krm/precast/api/onion/v1alpha2"
)

func (c cluster) assessTor(ctx context.Context, p *parent) (assessment, error) {
	deployment, err := c.torDeployment(ctx, p, onionv1alpha2.TorKind)
	if err != nil || deployment == nil && !p.hadStatus() {
		return assessment{}, err
	}
	conditions := p.conditionsAfter(torVerdict(p, deployment))
	return assessment{status: &onionv1alpha2.TorStatus{ObservedGeneration: p.Generation, Conditions: conditions}}, nil
}

func torVerdict(p *parent, deployment *appsv1.Deployment) verdict {
	switch {
	case deployment == nil:
		return childMissing("Deployment", p.Name+api.OnionDeploymentSuffix)
	case ptr.Deref(deployment.Spec.Replicas, 1) == 0:
		return newVerdict(healthy, reasonReady, "no pod is wanted")
	}
	return cmp.Or(checkPods(deployment), newVerdict(healthy, reasonReady, "tor is ready"))
}
