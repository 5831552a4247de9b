//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/e2e/harness"
	"github.com/precast-krm/precast/internal/testing/secrettest"
)

// Every command, and kpt, runs with its home and temporary folders inside one
// tree, which is then searched. The unit tests cover the errors one by one.
func TestSSMLeavesNoValueBehind(t *testing.T) {
	t.Parallel()
	const marker, seed = "m4rk3r-Zq9xKw7vT2pLs8", "s33d-Hn5cRb6yFd1gJm0aXe3uVo4i-0123"
	m, precast := harness.SharedMoto(t), harness.PrecastBinary(t)
	m.Put(t, "/leak/value", marker)
	m.Put(t, "/leak/seed", seed)
	m.Put(t, "/leak/odd", marker+`/"`)
	m.Put(t, "/leak/json", `{"password": "`+marker+`"}`)
	m.Put(t, "/leak/braces", "{"+marker+"}")
	settings := fmt.Sprintf(`apiVersion: precast.dev/v1alpha1
kind: Precast
metadata: {name: precast, annotations: {config.kubernetes.io/local-config: "true"}}
spec:
  namespace: shop
  ssm: {offline: false}
  sealing: {seed: /leak/seed, certificate: %q}
`, harness.SealingKey().Certificate)
	kptfile := `apiVersion: kpt.dev/v1
kind: Kptfile
metadata: {name: app, annotations: {config.kubernetes.io/local-config: "true"}}
pipeline: {mutators: [{exec: ` + precast + `, configPath: precast.yaml}]}
`
	root := folder(harness.WriteFiles(t, map[string]string{
		"home/.keep": "", "tmp/.keep": "",
		"good/precast.yaml": settings, "good/Kptfile": kptfile, "bad/precast.yaml": settings, "bad/Kptfile": kptfile,
		"good/secret.yaml": secretManifest("name: s", "stringData: {k: 'ref+awsssm://leak/value'}"),
		"good/url.yaml":    secretManifest("name: u", "stringData: {url: 'postgres://shop:ref+awsssm://leak/value+@db/s'}"),
		"good/encoded.yaml": secretManifest(
			`name: e, annotations: {precast.dev/entries-from: "ref+awsssm://leak/json", precast.dev/roll: "true"}`,
			`stringData: {a: 'ref+awsssm://leak/odd?encode=url', b: 'ref+awsssm://leak/odd?encode=json', `+
				`c: 'ref+awsssm://leak/odd?encode=base64', d: 'ref+awsssm://leak/odd?encode=indent', `+
				`e: 'x://:ref+awsssm://leak/odd+@db', f: '["ref+awsssm://leak/odd"]', g.yaml: 'a: ref+awsssm://leak/odd'}`),
		"bad/encoded.yaml": secretManifest(`name: e, annotations: {precast.dev/entries-from: "ref+awsssm://leak/braces"}`,
			`stringData: {a: 'Password=ref+awsssm://leak/odd', b: '["", ref+awsssm://leak/odd+]'}`),
		"bad/secret.yaml": secretManifest(
			"name: s, annotations: {aws-ssm/aws-param-name: /leak/value, aws-ssm/aws-param-type: StringList}",
			"stringData: {a: 'ref+awsssm://leak/value?decode=base64', b: 'ref+awsssm://leak/value?mode=singleparam#/b'}"),
	}))
	check := func(where, text string) {
		assert.Empty(t, secrettest.Leak(text, marker)+secrettest.Leak(text, seed), where)
	}
	run := func(exitCode int, args ...string) string {
		env := append([]string{"HOME=" + root.path("home"), "TMPDIR=" + root.path("tmp")}, m.Env...)
		r := harness.Command{Args: args, Dir: string(root), Env: env}.Run(t)
		require.Equal(t, exitCode, r.ExitCode, "%v\n%s", args, r.Stderr)
		check(strings.Join(args, " "), r.Stdout+r.Stderr)
		return r.Stdout + r.Stderr
	}
	run(0, precast, "render", "good")
	run(0, precast, "render", "good", "--preview")
	run(0, precast, "iam-policy", "good")
	run(0, precast, "render", "good", "--output", "out")
	run(0, precast, "render", "good", "--output", "out", "--check")
	run(0, precast, "diff", "good", "bad")
	assert.Contains(t, run(1, precast, "render", "bad"), "is not base64")
	run(0, "kpt", "fn", "render", "--allow-exec", "good")
	assert.Contains(t, run(1, "kpt", "fn", "render", "--allow-exec", "--truncate-output=false", "bad"), "is not base64")

	// What kpt stored is what offline mode keeps, until its source changes.
	const stored = "good/secret_s.precast.yaml"
	online := root.read(t, stored)
	m.Put(t, "/leak/value", marker+"2")
	run(3, precast, "render", "good", "--output", "out", "--check")
	root.edit(t, "good/precast.yaml", "offline: false", "offline: true")
	run(0, "kpt", "fn", "render", "--allow-exec", "good")
	offline := root.read(t, stored)
	assert.Equal(t, online, offline)
	assert.Equal(t, marker, entriesOf(harness.RecoveryUnseal(t, offline))["k"])
	root.edit(t, "good/url.yaml", "@db/", "@other/")
	assert.Contains(t, run(1, "kpt", "fn", "render", "--allow-exec", "good"), "literal text or a default that is new")
	root.edit(t, "good/secret.yaml", "leak/value", "leak/other")
	assert.Contains(t, run(1, "kpt", "fn", "render", "--allow-exec", "good"), "is not what its SealedSecret")

	for name, text := range root.files(t) {
		check(name, name+text)
	}
}
