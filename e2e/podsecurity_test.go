//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/e2e/harness"
)

func TestPodSecurityCheckRefusesAnUnconfinedPod(t *testing.T) {
	t.Parallel()
	pod := corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}}}
	require.ErrorContains(t, harness.SharedCluster(t).AdmitRestricted(t, pod), `violates PodSecurity "restricted:latest"`)
}
