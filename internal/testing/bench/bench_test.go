//go:build linux

package bench

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/parallel"
)

const quickstart = "../../../examples/quickstart/"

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
	kyaml := floor(b, streamFloor, precast.stdout)
	alternate(b, 1, precast, kyaml)
	reportAgainst(b, precast, kyaml, "x-floor")
	b.ReportMetric(precast.processorSeconds()/kyaml.processorSeconds(), "x-floor-processor")
	b.ReportMetric(float64(precast.peakMemory)/1e6, "MB")
	b.ReportMetric(float64(precast.outputSize(b))/1e6, "MB-output")
}

func BenchmarkDiff(b *testing.B) {
	// Each input has addresses of its own, so every onion service differs.
	before, after := writeInput(b, 1000, onionService, externalService), writeInput(b, 1000, onionService, externalService)
	diff, precast := newProgram(b, os.DevNull, "precast", "diff", before, after), render(b, after)
	alternate(b, 1, diff, precast)
	reportAgainst(b, diff, precast, "x-render")
	b.ReportMetric(float64(diff.peakMemory)/1e6, "MB")
}

func BenchmarkPassingThrough(b *testing.B) {
	precast := render(b, writeInput(b, 10_000, deployment))
	kyaml := floor(b, streamFloor, precast.stdout)
	alternate(b, 1, precast, kyaml)
	reportAgainst(b, precast, kyaml, "x-floor")
}

func BenchmarkTenTimesTheInput(b *testing.B) {
	small := render(b, writeInput(b, 250, onionService, externalService))
	large := render(b, writeInput(b, 2500, onionService, externalService))
	alternate(b, 1, small, large)
	reportAgainst(b, large, small, "x-time")
	for size, p := range map[string]*program{"small": small, "large": large} {
		allowance := 10*p.outputSize(b) + 50e6
		b.ReportMetric(float64(p.peakMemory)/1e6, "MB-"+size)
		b.ReportMetric(float64(p.peakMemory)/float64(allowance), "x-allowance-"+size)
	}
}

func BenchmarkStarting(b *testing.B) {
	dir := filepath.Dir(writeInput(b, 1, configMap))
	writeFile(b, dir, "kustomization.yaml", "resources: [input.yaml]\n")
	kustomize := newProgram(b, os.DevNull, "kustomize", "build", dir)
	onion, egress := render(b, writeInput(b, 1, onionService)), render(b, writeInput(b, 1, externalService))
	alternate(b, 60, onion, egress, kustomize)
	b.ReportMetric(kustomize.seconds(), "s-kustomize")
	b.ReportMetric(onion.seconds()/kustomize.seconds(), "x-onion")
	b.ReportMetric(egress.seconds()/kustomize.seconds(), "x-egress")
}

func BenchmarkSealing(b *testing.B) {
	const secrets, callsPerRound = 1000, 20
	precast := render(b, writeInput(b, secrets, secret), "--config", quickstart+"precast.yaml")
	kubeseal := newProgram(b, writeInput(b, 1, secret), "kubeseal", "--cert", quickstart+"cert.pem", "--format", "yaml")
	var rsaAlone program
	for b.Loop() {
		precast.run(b)
		rsaAlone.times = append(rsaAlone.times, timeRSA(b, secrets))
		for range callsPerRound {
			kubeseal.run(b)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(precast.seconds(), "s")
	b.ReportMetric(secrets*kubeseal.seconds()/precast.seconds(), "x-faster-than-kubeseal")
	b.ReportMetric(secrets*kubeseal.seconds()/rsaAlone.seconds(), "x-for-RSA-alone")
}

// timeRSA returns how long all cores take for the encryptions of count entries.
func timeRSA(b *testing.B, count int) time.Duration {
	b.Helper()
	text, err := os.ReadFile(quickstart + "cert.pem")
	require.NoError(b, err)
	block, _ := pem.Decode(text)
	certificate, err := x509.ParseCertificate(block.Bytes)
	require.NoError(b, err)

	start := time.Now()
	_, err = parallel.TryMap(make([][32]byte, count), func(sessionKey [32]byte) ([]byte, error) {
		return rsa.EncryptOAEP(sha256.New(), rand.Reader, certificate.PublicKey.(*rsa.PublicKey), sessionKey[:], nil)
	})
	require.NoError(b, err)
	return time.Since(start)
}
