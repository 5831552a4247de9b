//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/yaml"

	"github.com/precast-krm/precast/e2e/harness"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

const plainGateway = `apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata: {name: plain}
spec:
  dnsName: plain.example
  ports: [{port: 443}]
`

func TestEgressRefusesTheResourcesThatTheClusterRefuses(t *testing.T) {
	t.Parallel()
	verdict := newPodJudge(t)
	for _, name := range []string{"cpu", "ephemeral-storage", "storage", "CPU", "requests.cpu"} {
		for _, amounts := range []string{
			"requests: {%[1]q: 2Mi}", "limits: {%[1]q: 2Mi}", "limits: {%[1]q: 2Mi, memory: 1Gi}",
			"limits: {%[1]q: 0, memory: 1Gi}",
			"limits: {%[1]q: 500m, memory: 1Gi}", "limits: {%[1]q: -2Mi, memory: 1Gi}",
			"requests: {%[1]q: 2Mi}, limits: {%[1]q: 4Mi, memory: 1Gi}",
			"requests: {%[1]q: 4Mi}, limits: {%[1]q: 2Mi, memory: 1Gi}",
		} {
			resources := "{" + fmt.Sprintf(amounts, name) + "}"
			refusal := verdict(func(pod *corev1.PodSpec) {
				pod.Containers[0].Resources = corev1.ResourceRequirements{}
				require.NoError(t, yaml.UnmarshalStrict([]byte(resources), &pod.Containers[0].Resources))
			})
			result := rendertest.Render(t, plainGateway+"  resources: "+resources+"\n", "")
			assert.Equal(t, refusal != nil, result.Failed, "%s\ncluster: %v\nprecast: %s", resources, refusal, result.Messages)
		}
	}
}

func TestEgressRefusesTheParentsThatTheClusterRefuses(t *testing.T) {
	t.Parallel()
	c := harness.SharedCluster(t)
	fields := []string{
		"envoyClusterMaxConnections: 4294967295", "minReplicas: 2.0", "minReplicas: 2.5",
		"ipOverride: [null]",
	}
	for _, amount := range []string{
		"0.5", `"0.5"`, "1.0", "1e3", "0x10", `".5"`, `"+1."`, `" 1"`, `""`, "Mi", `"."`,
		`"1e"`, "1K", "null", "true",
	} {
		fields = append(fields, "resources: {limits: {cpu: "+amount+"}}")
	}
	for _, field := range fields {
		parent := plainGateway + "  " + field + "\n"
		refusal, result := validate(t, c, harness.ParseManifests(t, parent)[0]), rendertest.Render(t, parent, "")
		assert.Equal(t, refusal != nil, result.Failed, "%s\ncluster: %v\nprecast: %s", field, refusal, result.Messages)
	}
}

// newPodJudge returns a function that tells why the cluster refuses a gateway
// with a changed pod, or nil if it accepts it.
func newPodJudge(t *testing.T) func(change func(*corev1.PodSpec)) error {
	t.Helper()
	c := harness.SharedCluster(t)
	plain := rendertest.Get[appsv1.Deployment](t, rendertest.Render(t, plainGateway, ""), "Deployment", "plain")
	plain.Namespace = c.NewNamespace(t)
	return func(change func(*corev1.PodSpec)) error {
		deployment := plain.DeepCopy()
		change(&deployment.Spec.Template.Spec)
		err := validate(t, c, deployment)
		require.True(t, err == nil || apierrors.IsInvalid(err), err)
		return err
	}
}
