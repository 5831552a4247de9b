package status

import (
	"cmp"
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"

	"github.com/precast-krm/precast/api"
	onionv1alpha2 "github.com/precast-krm/precast/api/onion/v1alpha2"
)

// noClusterIP is tor-controller's targetClusterIP without a Service.
const noClusterIP = "0.0.0.0"

// onion is an OnionService and what surrounds it. What is missing is nil.
type onion struct {
	parent     *parent
	deployment *appsv1.Deployment
	service    *corev1.Service
	backends   services
}

func (c cluster) assessOnion(ctx context.Context, p *parent) (assessment, error) {
	deployment, err := c.torDeployment(ctx, p, onionv1alpha2.Kind)
	if err != nil || deployment == nil && !p.hadStatus() {
		return assessment{}, err
	}
	o := onion{parent: p, deployment: deployment}
	var serviceErr error
	o.service, serviceErr = find[corev1.Service](ctx, c.client, p.childKey(api.OnionServiceSuffix))
	o.backends, err = c.findBackends(ctx, deployment)
	if err := errors.Join(serviceErr, err); err != nil {
		return assessment{}, err
	}
	return assessment{status: o.status()}, nil
}

func (c cluster) torDeployment(ctx context.Context, p *parent, kind string) (*appsv1.Deployment, error) {
	return findChild[appsv1.Deployment](ctx, c.client, p.childKey(api.OnionDeploymentSuffix), kind)
}

func clusterIPOf(service *corev1.Service) string {
	if service == nil {
		return noClusterIP
	}
	return cmp.Or(service.Spec.ClusterIP, noClusterIP)
}

func (o onion) status() *onionv1alpha2.OnionServiceStatus {
	status := &onionv1alpha2.OnionServiceStatus{
		Hostname:           o.parent.Status.Hostname,
		TargetClusterIP:    clusterIPOf(o.service),
		ObservedGeneration: o.parent.Generation,
		Conditions:         o.parent.conditionsAfter(o.verdict()),
	}
	if o.deployment != nil {
		o.recordAddress(status)
	}
	return status
}

func (o onion) verdict() verdict {
	if o.deployment == nil {
		return childMissing("Deployment", o.parent.Name+api.OnionDeploymentSuffix)
	}
	return cmp.Or(o.checkBackends(), checkPods(o.deployment), o.checkPin(),
		newVerdict(healthy, reasonReady, "tor is ready"))
}

func (o onion) checkBackends() verdict {
	var fault verdict
	for _, b := range backendsOf(o.deployment) {
		fault = cmp.Or(fault, b.check(o.backends[b.service], rolloutState(o.deployment)))
	}
	return fault
}

// checkPin only warns: tor serves without a pin.
func (o onion) checkPin() verdict {
	if o.pin() != "" {
		return verdict{}
	}
	return newVerdict(healthy, reasonAddressNotPinned,
		"nothing guards the onion address; set the annotation %s on the OnionService and render again",
		api.OnionAddressAnnotation)
}

func (o onion) pin() string { return o.deployment.Annotations[api.OnionAddressAnnotation] }

// recordAddress keeps a hostname that tor-controller wrote, but not one from a
// pin that is gone: the key may have gone with it.
func (o onion) recordAddress(status *onionv1alpha2.OnionServiceStatus) {
	pinned := o.pin() != ""
	if pinned || meta.IsStatusConditionTrue(status.Conditions, conditionAddressPinned) {
		status.Hostname = o.pin()
	}
	cmp.Or(o.checkPin(), newVerdict(healthy, reasonAddressPinned, "tor serves under no other address")).
		set(&status.Conditions, conditionAddressPinned, pinned, o.parent.Generation)
}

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
