package main

import (
	cryptorand "crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/review"
	"github.com/precast-krm/precast/internal/testing/paramstest"
	"github.com/precast-krm/precast/internal/testing/rendertest"
	"github.com/precast-krm/precast/internal/testing/sealtest"
)

const sharedApp = `apiVersion: v1
kind: Secret
metadata: {name: db, annotations: {precast.dev/roll: "true"}}
stringData: {password: "ref+awsssm://{env}/db"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  replicas: 1
  template:
    metadata: {labels: {app: shop}}
    spec:
      containers: [{name: shop, image: "shop:1", envFrom: [{secretRef: {name: db}}, {configMapRef: {name: site}}]}]
---
apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata: {name: pay}
spec: {dnsName: pay.example.com, ports: [{port: 443}]}
`

// repository is a checkout in which each environment has its own namespace, variable and ConfigMap.
type repository struct {
	t   *testing.T
	dir string
}

func newRepository(t *testing.T, certificate string, environments ...string) repository {
	t.Helper()
	files := []rendertest.File{
		rendertest.Settings("environments: [envs/*]\noutput: rendered/{env}\n" +
			"sealing: {seed: /seed, certificateFile: cert.pem}\nssm: {region: " + paramstest.Region + "}"),
		{Path: "cert.pem", Text: certificate},
		{Path: "base/kustomization.yaml", Text: "resources: [app.yaml]"},
		{Path: "base/app.yaml", Text: sharedApp},
	}
	for _, name := range environments {
		settings := rendertest.Settings("extends: ../../precast.yaml\nvariables: {env: " + name + "}")
		settings.Path = "envs/" + name + "/" + settings.Path
		files = append(files, settings, rendertest.File{
			Path: "envs/" + name + "/kustomization.yaml",
			Text: fmt.Sprintf("namespace: shop-%s\nresources: [../../base]\n"+
				"configMapGenerator: [{name: site, literals: [host=%[1]s.example.com]}]\n", name),
		})
	}
	r := repository{t, rendertest.Write(t, files...)}
	r.must("git init -q")
	return r
}

// run returns standard output, and the exit code.
func (r repository) run(command string) (string, int) {
	r.t.Helper()
	process := exec.CommandContext(r.t.Context(), "sh", "-c", command)
	process.Dir, process.Stderr = r.dir, r.t.Output()
	output, _ := process.Output()
	return string(output), process.ProcessState.ExitCode()
}

func (r repository) must(command string) string {
	r.t.Helper()
	output, code := r.run(command)
	require.Zero(r.t, code, command)
	return output
}

func (r repository) commit() {
	r.must("git add . && git -c user.name=test -c user.email=test@example.com commit -qm next")
}

// edit replaces text in a file. With no old text it appends, and may make the file.
type edit struct{ file, old, new string }

func (r repository) apply(e edit) {
	r.t.Helper()
	path := filepath.Join(r.dir, e.file)
	text, _ := os.ReadFile(path)
	edited := string(text) + e.new
	if e.old != "" {
		require.Contains(r.t, string(text), e.old)
		edited = strings.Replace(string(text), e.old, e.new, 1)
	}
	require.NoError(r.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(r.t, os.WriteFile(path, []byte(edited), 0o644))
}

func TestWheneverDiffPassesSoDoesRender(t *testing.T) {
	server := paramstest.Start(t)
	for _, name := range []string{"/seed", "/other-seed", "/dev/db", "/prod/db", "/dev/new", "/prod/new"} {
		server.Put(name, strings.Repeat("x7Kq9", 10)+name)
	}
	key := sealtest.Shared()
	other, err := rsa.GenerateKey(cryptorand.Reader, 2048)
	require.NoError(t, err)
	const app, top, prod = "base/app.yaml", "precast.yaml", "envs/prod/precast.yaml"
	const onlyCertificate = `{tls.crt: "ref+awsssm://{env}/db"}`
	object := func(text string) []edit { return []edit{{app, "", "---\n" + text + "\n"}} }
	secret := func(fields string) []edit { return object("{apiVersion: v1, kind: Secret, " + fields + "}") }
	ownCertificate := func(text string) []edit {
		return []edit{{prod, "", "  sealing: {certificateFile: own.pem}\n"}, {"envs/prod/own.pem", "", text}}
	}
	faults := map[string][]edit{
		"an unlocked reference":     {{app, "{env}/db", "{env}/new"}},
		"an unlocked seed":          {{top, "/seed", "/other-seed"}},
		"another region":            {{prod, "", "  ssm: {region: ap-south-1}\n"}},
		"a broken lock":             {{"precast.lock", "", "<<<<<<< HEAD\n"}},
		"no seed":                   {{top, "seed: /seed, ", ""}},
		"no certificate":            {{top, ", certificateFile: cert.pem", ""}},
		"a missing certificate":     {{top, "cert.pem", "gone.pem"}},
		"no PEM":                    ownCertificate("<html>"),
		"an expired certificate":    ownCertificate(sealtest.Certify(other, time.Now().Add(-time.Hour))),
		"one key in two files":      ownCertificate(key.Certificate),
		"one output":                {{top, "rendered/{env}", "rendered"}},
		"an unknown variable":       {{app, "{env}/db", "{stage}/db"}},
		"a reference past a fence":  {{top, "ssm: {", "ssm: {allow: [/dev/], "}},
		"offline, with nothing":     {{top, "ssm: {lockFile: precast.lock,", "ssm: {offline: true,"}},
		"a missing parameters file": {{top, "ssm: {lockFile: precast.lock,", "ssm: {parametersFile: gone.yaml,"}},
		"an unknown setting":        {{prod, "", "  sael: {}\n"}},
		"a patch that fails":        {{top, "", "  patches: [{target: {kind: Service}, patch: 'spec: {prots: []}'}]\n"}},
		"a missing base":            {{"envs/prod/kustomization.yaml", "../../base", "../../gone"}},
		"an unknown field":          {{app, "dnsName", "dnsname"}},
		"a plain Secret":            secret("metadata: {name: plain}, stringData: {k: v}"),
		"a TLS Secret with no key":  secret("metadata: {name: t}, type: kubernetes.io/tls, stringData: " + onlyCertificate),
		"a stray reference":         {{app, "app: shop", `app: "ref+awsssm://x"`}},
		"a child that is taken":     object("{apiVersion: bitnami.com/v1alpha1, kind: SealedSecret, metadata: {name: db}}"),
		"a file in the way":         {{"rendered/prod/shop-prod/deployment.apps_shop.yaml", "", "mine: true\n"}},
	}
	harmless := []edit{{app, "replicas: 1", "replicas: 2"}, {app, "shop:1", "shop:2"}, {app, "443", "8443"}}
	first := newRepository(t, key.Certificate, "dev", "prod")
	first.apply(edit{top, "ssm: {", "ssm: {lockFile: precast.lock, "})
	first.must("precast lock --all")
	first.commit()

	random := rand.New(rand.NewPCG(25, 25))
	for _, name := range append(slices.Sorted(maps.Keys(faults)), "no fault") {
		edits := append(slices.Clip(faults[name]), harmless[random.IntN(len(harmless))])
		// A fault that is already merged fails the render no less.
		merged := random.IntN(3) == 0
		t.Run(name, func(t *testing.T) {
			r := repository{t, t.TempDir()}
			r.must("git clone -q " + first.dir + " .")
			for _, e := range edits {
				r.apply(e)
			}
			if merged {
				r.commit()
			}
			comment, diffCode := r.run("precast diff --all --base HEAD --format markdown")
			_, renderCode := r.run("precast render --all")
			require.Equal(t, faults[name] != nil, renderCode != 0, "the fault must fail a render")
			assert.Equal(t, renderCode, diffCode)
			assert.Equal(t, renderCode != 0, strings.HasPrefix(comment, "### The render would fail\n"), comment)
		})
	}
}

func TestTheCountsAgreeWithARender(t *testing.T) {
	server := paramstest.Start(t)
	for _, name := range []string{"/seed", "/dev/db"} {
		server.Put(name, strings.Repeat("x7Kq9", 10))
	}
	r := newRepository(t, sealtest.Shared().Certificate, "dev")
	r.apply(edit{"precast.yaml", "ssm: {", "ssm: {lockFile: precast.lock, "})
	r.must("precast lock --all && precast render --all")
	rotate := func(name string) {
		server.Put(name, strings.Repeat("3Lm8z", 10))
		r.must("precast lock --all --update --only " + name)
	}
	suffix := regexp.MustCompile(`(?m)-\w{10}\.yaml$`)
	for _, change := range []func(){
		func() { rotate("/dev/db") },
		func() { rotate("/seed") },
		func() {
			r.must("cp " + filepath.Join(newRepository(t, sealtest.NewKey(2048).Certificate).dir, "cert.pem") + " .")
		},
		func() { r.apply(edit{"envs/dev/kustomization.yaml", "host=", "host=www."}) },
		func() { r.apply(edit{"base/app.yaml", "{password:", "{user: shop, password:"}) },
		func() { r.apply(edit{"base/app.yaml", `precast.dev/roll: "true"`, ""}) },
	} {
		r.commit()
		change()
		var got struct{ Counts review.Counts }
		require.NoError(t, json.Unmarshal([]byte(r.must("precast diff --all --base HEAD --format json")), &got))
		// An object that is replaced under another suffix is one that changes.
		files := r.must("precast render --all >&2 && git add . && git diff --cached --no-renames --name-only rendered")
		changed := slices.Compact(slices.Sorted(strings.Lines(suffix.ReplaceAllString(files, "-*"))))
		require.NotEmpty(t, changed)
		assert.Len(t, changed, got.Counts.Added+got.Counts.Changed+got.Counts.Removed)
	}
}

func TestThirtyEnvironmentsTakeLittleMoreThanOne(t *testing.T) {
	t.Parallel()
	certificate := sealtest.Shared().Certificate
	comment := func(count int) string {
		var names []string
		for i := range count {
			names = append(names, fmt.Sprintf("e%02d", i))
		}
		r := newRepository(t, certificate, names...)
		r.commit()
		r.apply(edit{"base/app.yaml", "{port: 443}", "{port: 443}, {port: 22}"})
		r.apply(edit{"base/app.yaml", "{password:", `{user: "ref+awsssm://{env}/user", password:`})
		r.apply(edit{"base/kustomization.yaml", "", "\nlabels: [{pairs: {team: shop}}]\n"})
		return r.must("precast diff --all --base HEAD --format markdown")
	}
	one, thirty := comment(1), comment(30)
	t.Logf("%d bytes for one environment, and %d for 30:\n%s", len(one), len(thirty), thirty)
	assert.LessOrEqual(t, len(thirty), len(one)*11/10)
	assert.Contains(t, thirty, "Changed: all 30 environments.")
	assert.Contains(t, thirty, "- `Secret shop-{env}/db`: it newly reads the parameter `/{env}/user`.")
}
