//go:build linux

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/precast-krm/precast/internal/testing/repogen"
	"github.com/precast-krm/precast/internal/testing/sealtest"
)

const (
	rolledSecret = `apiVersion: v1
kind: Secret
metadata: {name: app-%[1]d, namespace: shop, annotations: {precast.dev/roll: "true"}}
stringData: {password: ref+awsssm://apps/%[1]d}
`
	// client follows deployment, and uses that Secret and the gateway of externalService.
	client = `        envFrom: [{secretRef: {name: app-%[1]d}}]
`
	plainSettings = `apiVersion: precast.dev/v1alpha1
kind: Precast
metadata: {name: precast}
spec:
  ssm: {parametersFile: parameters.yaml, region: eu-west-1}
  sealing: {certificateFile: cert.pem, seed: /seed}
`
)

// apps writes a repository without kustomizations. Each app has a file in new/, and one in old/ that differs
// in every object. all.yaml, kpt.yaml and kustomize.yaml have the same as one stream, and as those hosts send it.
func apps(b *testing.B, count int) string {
	b.Helper()
	files := map[string]string{
		"precast.yaml": plainSettings, "cert.pem": sealtest.Shared().Certificate,
		"locked.yaml": strings.Replace(plainSettings, "ssm: {", "ssm: {lockFile: precast.lock, ", 1),
		"parameters.yaml": "- {Name: /seed, Type: SecureString, Version: 1, Value: a-demo-seed-that-protects-nothing}\n" +
			repeated(count, "- {Name: /apps/%d, Type: SecureString, Version: 1, Value: made-up}\n"),
	}
	const labels = "      labels:\n"
	workload := strings.Replace(deployment, labels, labels+"        egress.monzo.com/allowed-api-%[1]d: 'true'\n", 1)
	changes := strings.NewReplacer("8080", "8081", "443", "8443", "password", "token")
	var all, kpt, kustomize strings.Builder
	for i := range count {
		name, text := fmt.Sprintf("new/%d.yaml", i), numbered(i, onionService, externalService, rolledSecret, workload+client)
		files[name], files["old/"+filepath.Base(name)] = text, changes.Replace(text)
		all.WriteString(text)
		kpt.WriteString(asItems(b, text, "internal.config.kubernetes.io/path", name))
		kustomize.WriteString(asItems(b, text, "kustomize.config.k8s.io/id", name))
	}
	list := "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nfunctionConfig:\n  " +
		strings.ReplaceAll(plainSettings, "\n", "\n  ") + "\nitems:\n"
	files["all.yaml"] = all.String()
	files["kpt.yaml"], files["kustomize.yaml"] = list+kpt.String(), list+kustomize.String()
	files["kustomization.yaml"] = "resources: [all.yaml]\n" // for a transformer to trace its items to
	return (&repogen.Repository{Files: files}).Write(b)
}

// BenchmarkCommands gives the growth of each command's processor time, through each interface.
func BenchmarkCommands(b *testing.B) {
	const size = 30
	tops := map[int]string{size: apps(b, size), 10 * size: apps(b, 10*size)}
	for _, c := range []struct{ name, script string }{
		{"render", "precast render new"},
		{"render-stdin", "precast render - <all.yaml"},
		{"render-preview", "precast render new --preview"},
		{"render-output", "rm -rf out; precast render new --output out; precast render new --output out --check"},
		{"fn-kpt", "precast fn <kpt.yaml"},
		{"fn-kustomize", "precast fn <kustomize.yaml"},
		{"diff", "precast diff old new"},
		{"diff-markdown", "precast diff old new --format markdown"},
		{"list", "precast list secrets new; precast list egress new; precast list onions new"},
		{"lock", "rm -f precast.lock; precast lock new --config locked.yaml"},
		{"iam-policy", "precast iam-policy new"},
	} {
		b.Run(c.name, func(b *testing.B) {
			tenfold(b, size, func(size int) *program {
				return newProgram(b, os.DevNull, "sh", "-ec", `cd "$0"; `+c.script, tops[size])
			})
		})
	}
}

// BenchmarkManyEnvironments does the same for 3 and 30 environments, which a change to their base all reaches.
func BenchmarkManyEnvironments(b *testing.B) {
	tops := map[int]string{}
	for _, count := range []int{3, 30} {
		tops[count] = apps(b, 10)
		b.Chdir(tops[count])
		writeFile(b, ".", "precast.yaml", plainSettings+"  environments: [envs/*]\n  output: rendered/{env}\n")
		writeFile(b, "new", "kustomization.yaml", "resources:\n"+repeated(10, "- %d.yaml\n"))
		for i := range count {
			writeFile(b, fmt.Sprint("envs/", i), "kustomization.yaml", "resources: [../../new]\n")
		}
		commit(b)
		writeFile(b, "new", "0.yaml", numbered(0, externalService))
	}
	for _, c := range []struct{ name, script string }{
		{"render", "precast render --all"},
		{"diff", "precast diff --all --base HEAD --format markdown"},
	} {
		b.Run(c.name, func(b *testing.B) {
			tenfold(b, 3, func(count int) *program {
				return newProgram(b, os.DevNull, "sh", "-ec", `cd "$0"; `+c.script, tops[count])
			})
		})
	}
}
