package status

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/precast-krm/precast/api"
)

func TestOnionVerdict(t *testing.T) {
	unpin := func(o *onion) { delete(o.deployment.Annotations, api.OnionAddressAnnotation) }
	tests := map[string]struct {
		change func(*onion)
		want   verdict
	}{
		"all is well":       {func(*onion) {}, verdict{healthy, "Ready", "tor is ready"}},
		"no pin only warns": {unpin, verdict{healthy, "AddressNotPinned", api.OnionAddressAnnotation}},
		"no Deployment": {
			func(o *onion) { o.deployment = nil },
			verdict{progressing, "ChildMissing", "Deployment site-tor-daemon"},
		},
		"no backend": {
			func(o *onion) { clear(o.backends) },
			verdict{progressing, "BackendMissing", "Service web/nginx"},
		},
		"another port": {
			func(o *onion) { o.backends[nginx].Spec.Ports[0].Port = 81 },
			verdict{progressing, "BackendPortMissing", "no TCP port 80"},
		},
		"a UDP port": {
			func(o *onion) { o.backends[nginx].Spec.Ports[0].Protocol = corev1.ProtocolUDP },
			verdict{progressing, "BackendPortMissing", ""},
		},
		"a finished rollout": {
			func(o *onion) { setProgress(o.deployment, "True", "NewReplicaSetAvailable") },
			verdict{healthy, "Ready", ""},
		},
		"a paused Deployment": {
			func(o *onion) { setProgress(o.deployment, "Unknown", "DeploymentPaused") },
			verdict{healthy, "Ready", ""},
		},
		"an ExternalName backend needs no port": {
			func(o *onion) { o.backends[nginx].Spec = corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName} },
			verdict{healthy, "Ready", ""},
		},
		"a second backend, in another namespace": {
			func(o *onion) { o.deployment.Annotations[api.BackendsAnnotation] = "nginx:80,nginx.shop:80" },
			verdict{progressing, "BackendMissing", "Service shop/nginx"},
		},
		"no ready pod names each Secret once": {
			func(o *onion) { o.deployment.Status.ReadyReplicas = 0; unpin(o) },
			verdict{progressing, "PodsNotReady", "Secrets exist: clients, site-key"},
		},
		"an old pod is ready, its replacement is not": {
			func(o *onion) { setProgress(o.deployment, "True", "ReplicaSetUpdated") },
			verdict{progressing, "RollingOut", "site-key"},
		},
		"the Deployment's status is that of its last spec": {
			func(o *onion) {
				setProgress(o.deployment, "True", "NewReplicaSetAvailable")
				o.deployment.Generation++
			},
			verdict{progressing, "RollingOut", ""},
		},
		"a new spec follows a rollout that timed out": {
			func(o *onion) {
				setProgress(o.deployment, "False", "ProgressDeadlineExceeded")
				o.deployment.Generation++
			},
			verdict{progressing, "RollingOut", ""},
		},
		"the rollout has timed out": {
			func(o *onion) { setProgress(o.deployment, "False", "ProgressDeadlineExceeded") },
			verdict{stalled, "RollingOut", ""},
		},
		"the cause comes before its effect": {
			func(o *onion) {
				clear(o.backends)
				o.deployment.Status.ReadyReplicas = 0
				setProgress(o.deployment, "False", "ProgressDeadlineExceeded")
			},
			verdict{stalled, "BackendMissing", ""},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			o := readyOnion()
			test.change(&o)
			assertVerdict(t, test.want, o.status(t).Conditions)

			if o.deployment != nil {
				_, _ = trim(o.deployment)
			}
			for _, service := range o.backends {
				_, _ = trim(service)
			}
			assertVerdict(t, test.want, o.status(t).Conditions)
		})
	}
}

func TestOnionHostname(t *testing.T) {
	o := readyOnion()
	step := func() string { o.parent.Status = *o.status(t); return o.parent.Status.Hostname }
	deployment, annotations := o.deployment, o.deployment.Annotations

	o.parent.Status.Hostname = "operators.onion"
	delete(annotations, api.OnionAddressAnnotation)
	assert.Equal(t, "operators.onion", step(), "the operator's is kept")
	assert.Equal(t, "operators.onion", step(), "and kept again")
	assert.True(t, meta.IsStatusConditionFalse(o.parent.Status.Conditions, "AddressPinned"))

	annotations[api.OnionAddressAnnotation] = pinned
	assert.Equal(t, pinned, step(), "a pin comes first")
	assert.True(t, meta.IsStatusConditionTrue(o.parent.Status.Conditions, "AddressPinned"))

	o.deployment = nil
	assert.Equal(t, pinned, step(), "it outlasts the Deployment")

	o.deployment = deployment
	delete(annotations, api.OnionAddressAnnotation)
	assert.Empty(t, step(), "but not the pin")
}

func TestOnionTargetClusterIP(t *testing.T) {
	o := readyOnion()
	assert.Equal(t, "10.96.0.7", o.status(t).TargetClusterIP)
	o.service = nil
	assert.Equal(t, "0.0.0.0", o.status(t).TargetClusterIP)
}

func TestSettledStatusStaysTheSame(t *testing.T) {
	o := readyOnion()
	o.parent.Status = *o.status(t)
	for i := range o.parent.Status.Conditions {
		o.parent.Status.Conditions[i].LastTransitionTime = metav1.NewTime(time.Unix(1, 0))
	}
	assert.Equal(t, &o.parent.Status, o.status(t))
}
