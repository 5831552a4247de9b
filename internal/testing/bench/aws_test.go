//go:build linux

package bench

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/testing/paramstest"
	"github.com/precast-krm/precast/internal/testing/sealtest"
)

const awsSettings = "apiVersion: precast.dev/v1alpha1\nkind: Precast\nspec:\n  namespace: web\n"

// distantAWS takes some time over each call, and has Parameter Store's default quota.
func distantAWS(b *testing.B, delay time.Duration) *paramstest.Server {
	b.Helper()
	server := paramstest.Start(b)
	server.Quota = 40
	server.Intercept = func(http.ResponseWriter, *http.Request) bool {
		time.Sleep(delay)
		return false
	}
	server.Put("/seed", "a-demo-seed-that-is-public-and-so-protects-nothing")
	return server
}

func reportCalls(b *testing.B, server *paramstest.Server, p *program) {
	b.Helper()
	calls, runs := server.Calls(), float64(len(p.times))
	throttled := slices.DeleteFunc(slices.Clone(calls), func(call paramstest.Call) bool { return !call.Throttled })
	b.ReportMetric(p.seconds(), "s")
	b.ReportMetric(float64(len(calls))/runs, "calls")
	b.ReportMetric(float64(len(throttled))/runs, "throttled")
}

// BenchmarkARoleForEachSecret compares with the time that its calls would take one after another.
func BenchmarkARoleForEachSecret(b *testing.B) {
	const roles, delay = 100, 150 * time.Millisecond
	const secret = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: s%[1]d}\n" +
		"stringData: {k: 'ref+awsssm://key?role_arn=arn:aws:iam::123456789012:role/r%[1]d'}\n"
	server, dir := distantAWS(b, delay), b.TempDir()
	server.Put("/key", "value")
	writeFile(b, dir, "cert.pem", sealtest.Shared().Certificate)
	writeFile(b, dir, "precast.yaml", awsSettings+"  sealing: {certificateFile: cert.pem, seed: /seed}\n")
	precast := render(b, writeFile(b, dir, "input.yaml", repeated(roles, secret)))
	alternate(b, 1, precast)
	reportCalls(b, server, precast)
	b.ReportMetric(precast.seconds()/(2*roles*delay).Seconds(), "x-in-turn")
}

// BenchmarkLockingPathsThatShareNames has 681 names, which need 69 calls.
func BenchmarkLockingPathsThatShareNames(b *testing.B) {
	server, dir := distantAWS(b, 30*time.Millisecond), b.TempDir()
	entries := func(owner string, count int) (text string) {
		for i := range count {
			text += fmt.Sprintf("  %[1]s-%[2]d: ref+awsssm://%[1]s/%[2]d\n", owner, i)
			server.Put(fmt.Sprintf("/%s/%d", owner, i), "value")
		}
		return text
	}
	shared := "apiVersion: v1\nkind: Secret\nmetadata: {name: app}\nstringData:\n" + entries("shared", 80)
	args := []string{"precast", "lock", "--update"}
	for i := range 30 {
		env := filepath.Join(dir, fmt.Sprint("env", i))
		require.NoError(b, os.Mkdir(env, 0o755))
		writeFile(b, env, "precast.yaml", awsSettings+"  ssm: {lockFile: precast.lock}\n  sealing: {seed: /seed}\n")
		writeFile(b, env, "secret.yaml", shared+entries(filepath.Base(env), 20))
		args = append(args, env)
	}
	precast := newProgram(b, os.DevNull, args...)
	alternate(b, 1, precast)
	reportCalls(b, server, precast)
}
