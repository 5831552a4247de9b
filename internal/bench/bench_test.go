//go:build linux

package bench

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

const quickstart = "../../examples/quickstart/"

// render runs the precast on PATH.
func render(b *testing.B, input string, flags ...string) *program {
	b.Helper()
	return newProgram(b, os.DevNull, append([]string{"precast", "render", input}, flags...)...)
}

func reportAgainst(b *testing.B, p, yardstick *program, unit string) {
	b.Helper()
	b.ReportMetric(p.seconds(), "s")
	b.ReportMetric(p.seconds()/yardstick.seconds(), unit)
}

func BenchmarkExpanding(b *testing.B) {
	precast := render(b, writeInput(b, 1000, onionService, externalService))
	kyaml := floor(b, precast.stdout)
	alternate(b, 1, precast, kyaml)
	reportAgainst(b, precast, kyaml, "x-floor")
}

func BenchmarkPassingThrough(b *testing.B) {
	precast := render(b, writeInput(b, 10_000, deployment))
	kyaml := floor(b, precast.stdout)
	alternate(b, 1, precast, kyaml)
	reportAgainst(b, precast, kyaml, "x-floor")
}

func BenchmarkTenTimesTheInput(b *testing.B) {
	small := render(b, writeInput(b, 500, onionService, externalService))
	large := render(b, writeInput(b, 5000, onionService, externalService))
	alternate(b, 1, small, large)
	reportAgainst(b, large, small, "x-time")
	for parents, p := range map[string]*program{"1k": small, "10k": large} {
		allowance := 10*p.outputSize(b) + 50e6
		b.ReportMetric(float64(p.peakMemory)/1e6, "MB-"+parents)
		b.ReportMetric(float64(p.peakMemory)/float64(allowance), "x-allowance-"+parents)
	}
}

func BenchmarkStarting(b *testing.B) {
	dir := filepath.Dir(writeInput(b, 1, configMap))
	require.NoError(b, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte("resources: [input.yaml]\n"), 0o644))
	kustomize := newProgram(b, os.DevNull, "kustomize", "build", dir)
	onion, egress := render(b, writeInput(b, 1, onionService)), render(b, writeInput(b, 1, externalService))
	alternate(b, 20, onion, egress, kustomize)
	slower := onion
	if egress.seconds() > onion.seconds() {
		slower = egress
	}
	reportAgainst(b, slower, kustomize, "x-kustomize")
}

func BenchmarkSealing(b *testing.B) {
	const secrets, callsPerRound = 1000, 20
	precast := render(b, writeInput(b, secrets, secret), "--config", quickstart+"precast.yaml")
	kubeseal := newProgram(b, writeInput(b, 1, secret), "kubeseal", "--cert", quickstart+"cert.pem", "--format", "yaml")
	for b.Loop() {
		precast.run(b)
		for range callsPerRound {
			kubeseal.run(b)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(precast.seconds(), "s")
	b.ReportMetric(secrets*kubeseal.seconds()/precast.seconds(), "x-faster-than-kubeseal")
}
