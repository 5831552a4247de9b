//go:build linux

package bench

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkLabelsThatNameNoGateway compares 3,000 such workloads with as many whose labels name one.
func BenchmarkLabelsThatNameNoGateway(b *testing.B) {
	labelled := func(prefix string) *program {
		var input strings.Builder
		for i := range 3000 {
			fmt.Fprintf(&input, `---
apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata: {name: payments-provider-%[1]d}
spec: {dnsName: api-%[1]d.example.com, ports: [{port: 443}]}
---
apiVersion: v1
kind: Pod
metadata: {name: client-%[1]d, namespace: web, labels: {egress.monzo.com/allowed-%[2]spayments-provider-%[1]d: "true"}}
spec: {containers: [{name: app, image: example.com/app}]}
`, i, prefix)
		}
		return render(b, writeFile(b, b.TempDir(), "input.yaml", input.String()))
	}
	unknown, known := labelled("prod-"), labelled("")
	alternate(b, 1, unknown, known)
	reportAgainst(b, unknown, known, "known")
}

// BenchmarkTooManyPorts measures two refusals: of 10,000 ports, and of the most that are built before they are refused.
func BenchmarkTooManyPorts(b *testing.B) {
	for _, count := range []int{10_000, 1_165} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			var input strings.Builder
			input.WriteString("apiVersion: egress.monzo.com/v1\nkind: ExternalService\nmetadata: {name: voice}\n" +
				"spec:\n  dnsName: voice.example.com\n  ports:\n")
			for i := range count {
				fmt.Fprintf(&input, "  - {port: %d, protocol: UDP}\n", 10_000+i)
			}
			refused := render(b, writeFile(b, b.TempDir(), "input.yaml", input.String()))
			refused.exitCode = 1
			alternate(b, 1, refused)
			b.ReportMetric(refused.processorSeconds(), "s-refused")
			b.ReportMetric(float64(refused.peakMemory>>20), "MiB-refused")
		})
	}
}
