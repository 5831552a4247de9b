//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/precast-krm/precast/e2e/harness"
)

// BenchmarkMigratePlan times a plan of 500 OnionServices and 500 ExternalServices.
// As a yardstick, it also times kubectl's listing of the same kinds.
func BenchmarkMigratePlan(b *testing.B) {
	const parents = 1000
	var manifests strings.Builder
	for i := range parents / 2 {
		fmt.Fprintf(&manifests, `---
{apiVersion: tor.k8s.torproject.org/v1alpha2, kind: OnionService, metadata: {name: site-%d, namespace: team-%d},
  spec: {rules: [{port: {number: 80}, backend: {service: {name: web, port: {number: 8080}}}}]}}
---
{apiVersion: egress.monzo.com/v1, kind: ExternalService, metadata: {name: host-%[1]d},
  spec: {dnsName: host-%[1]d.example.com, hijackDns: true, ports: [{port: 443}]}}
`, i, i/10)
	}
	m := newMigration(b, harness.ParseManifests(b, manifests.String()))
	inParallel(b, m.inputs, func(parent *unstructured.Unstructured) error {
		_, err := m.operators.At(parent).Create(b.Context(), parent, metav1.CreateOptions{})
		if err == nil {
			m.operators.Operate(b, parent)
		}
		return err
	})
	m.exits(b, 0, "export --output exported")
	m.home.write(b, "app/app.yaml", m.home.read(b, "exported/parents.yaml"))
	began := time.Now()
	m.Kubectl(b, "get", migratedKinds, "-A", "-o=name")
	yardstick := time.Since(began)

	for b.Loop() {
		began := time.Now()
		plan := m.command(b, "plan app").Start(b)
		require.Zero(b, plan.Wait(b), plan.LogTail())
		elapsed := time.Since(began)
		require.Contains(b, plan.LogTail(), fmt.Sprintf("No blocker among %d parents.", parents))
		b.ReportMetric(elapsed.Seconds(), "s-to-plan")
		b.ReportMetric(elapsed.Seconds()/yardstick.Seconds(), "x-kubectl-get")
		b.ReportMetric((plan.Cmd.ProcessState.UserTime() + plan.Cmd.ProcessState.SystemTime()).Seconds(), "cpu-s")
	}
}
