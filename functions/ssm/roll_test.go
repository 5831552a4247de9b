package ssm_test

import (
	"crypto/hmac"
	"crypto/sha512"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/testing/rendertest"
	"github.com/precast-krm/precast/internal/testing/sealtest"
)

const rollAnnotation = `precast.dev/roll: "true"`

var rolling = secretYAML("name: db, annotations: {"+rollAnnotation+"}", "stringData: {k: 'ref+awsssm://key'}")

// app must follow wherever it says SECRET, and nowhere else.
const app = `---
apiVersion: batch/v1
kind: CronJob
metadata:
  namespace: web
  name: db
  labels: {secretName: other}
spec:
  jobTemplate:
    spec:
      template:
        spec:
          imagePullSecrets: [{name: SECRET}, {name: other}]
          initContainers:
          - name: db
            envFrom: [{secretRef: {name: SECRET}}, {configMapRef: {name: db}}]
          containers:
          - name: db
            env:
            - {name: A, valueFrom: {secretKeyRef: {name: SECRET, key: db}}} # kept
          volumes:
          - {name: db, secret: {secretName: SECRET}}
          - {name: b, projected: {sources: [{secret: {name: SECRET}}, {configMap: {name: db}}]}}
          - {name: c, csi: {nodePublishSecretRef: {name: SECRET}}}
---
apiVersion: example.com/v1
kind: Custom
metadata: {name: db, namespace: web}
spec:
  tls: [{secretName: db, credentialName: db}]
  values: {auth: {existingSecret: db}}
  workers: [{pod: {containers: [{envFrom: [{secretRef: {name: SECRET}}]}]}}]
---
apiVersion: v1
kind: Pod
metadata: {name: db, namespace: other}
spec: {containers: [{envFrom: [{secretRef: {name: db}}]}]}
`

func naming(secret string) string { return strings.ReplaceAll(app, "SECRET", secret) }

func rolledName(t *testing.T, result rendertest.Result) string {
	t.Helper()
	var names []string
	for _, o := range result.Objects {
		if o.ID.Kind == "SealedSecret" && o.ID.Name != "db" {
			names = append(names, o.ID.Name)
		}
	}
	require.Len(t, names, 1, result.Messages)
	return names[0]
}

func TestWorkloadsFollowARolledSecret(t *testing.T) {
	result := requireClean(t, renderOn(t, rolling+naming("db"), shop))
	name := rolledName(t, result)
	assert.True(t, strings.HasSuffix(result.Output, naming(name)), result.Output)
	assert.Equal(t, marker, entries(unseal(t, result, name))["k"])
	assert.Equal(t, marker, entries(unseal(t, result, "db"))["k"])
	assert.Equal(t, result.Output, requireClean(t, renderOn(t, result.Output, shop)).Output)

	shown := requireClean(t, renderWith(t, render.Options{Mode: krm.Describe}, rolling+naming("db"), "namespace: web"))
	assert.NotContains(t, shown.Output, "db-")
}

func TestTheSuffixIsAsSpecified(t *testing.T) {
	mac := hmac.New(sha512.New, []byte(seed))
	for _, field := range []string{"precast.dev/roll/v1", "web", "db", "k", marker} {
		mac.Write(append(binary.BigEndian.AppendUint64(nil, uint64(len(field))), field...))
	}
	assert.Equal(t, fmt.Sprintf("db-%.5x", mac.Sum(nil)), rolledName(t, renderOn(t, rolling+naming("db"), shop)))
}

func TestOnlyAValueRollsPods(t *testing.T) {
	rolling := rolling + naming("db")
	name := rolledName(t, renderOn(t, rolling, shop))
	assert.NotEqual(t, name, rolledName(t, renderOn(t, rolling, store{"/key": marker + "2"})))

	another := rendertest.File{Path: "cert.pem", Text: sealtest.NewKey(2048).Certificate}
	assert.Equal(t, name, rolledName(t, renderWith(t, render.Options{}, rolling, fromFile, shop.file(), another)))
	respelt := strings.NewReplacer("//key", "//plain", "db, annotations", "db, labels: {a: b}, annotations")
	assert.Equal(t, name, rolledName(t, renderOn(t, respelt.Replace(rolling), shop)))
}

func TestRollingInAPackage(t *testing.T) {
	server := serve(t, shop)
	first := requireClean(t, transform(t, "", rolling+naming("db")))
	assert.Equal(t, first.Output, requireClean(t, transform(t, "", first.Output)).Output)
	assert.Equal(t, first.Output, requireClean(t, transform(t, "ssm: {offline: true}", first.Output)).Output)

	server.Put("/key", marker+"2")
	second := requireClean(t, transform(t, "", first.Output))
	assert.NotContains(t, second.Output, rolledName(t, first))
	assert.True(t, strings.HasSuffix(second.Output, naming(rolledName(t, second))), second.Output)

	stopped := requireClean(t, transform(t, "", strings.Replace(second.Output, rollAnnotation, "a: b", 1)))
	assert.NotContains(t, stopped.Output, "db-")
	assert.True(t, strings.HasSuffix(stopped.Output, naming("db")), stopped.Output)
}

func TestTorFollowsARolledClientKey(t *testing.T) {
	input := strings.Replace(rolling, "{k:", "{publicKey:", 1) + `---
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata:
  name: site
  annotations: {precast.dev/private: "true", precast.dev/onion-address: ` + string(onionkey.Generate().Address()) + `}
spec:
  authorizedClients: [{name: db}]
  rules: [{port: {number: 80}, backend: {service: {name: web, port: {number: 80}}}}]
---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}
`
	parameters := store{"/key": "375VDH53TAHFA64MGYUSZIJI2A32Q3J4PMDL4O2723N6FZRTXJSA"}
	result := requireClean(t, renderOn(t, input, parameters))
	tor, err := json.Marshal(rendertest.Get[appsv1.Deployment](t, result, "Deployment", "site-tor-daemon"))
	require.NoError(t, err)
	assert.Contains(t, string(tor), `"name":"`+rolledName(t, result)+`"`)
	assert.Equal(t, result.Output, requireClean(t, renderOn(t, result.Output, parameters)).Output)
}

// workload returns an object whose pods read the Secret db. annotations is the inside of a flow mapping.
func workload(kind, name, annotations string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: %s\nmetadata: {name: %s, namespace: web, annotations: {%s}}\n"+
		"spec: {template: {spec: {containers: [{envFrom: [{secretRef: {name: db}}]}]}}}\n", kind, name, annotations)
}

func TestJobsAndHooksKeepTheSecretsOwnName(t *testing.T) {
	others := workload("Job", "once", "") + workload("Pod", "migrate", "argocd.argoproj.io/hook: PreSync") +
		workload("Pod", "test", "helm.sh/hook: test")
	alone := requireClean(t, renderOn(t, rolling+others, shop))
	assert.NotContains(t, alone.Output, "db-", "no pod needs a copy")
	result := requireClean(t, renderOn(t, rolling+workload("Deployment", "app", "")+others, shop))
	assert.Equal(t, 2, strings.Count(result.Output, "name: "+rolledName(t, result)))
	assert.True(t, strings.HasSuffix(result.Output, others), result.Output)
}

func TestArgoCDMakesTheCopyFirstAndPrunesItLast(t *testing.T) {
	const argo = "argocd.argoproj.io/"
	const wave, options, hook = argo + "sync-wave", argo + "sync-options", argo + "hook"
	for _, c := range []struct{ secret, pod, wave, options string }{
		{"", "", "", "PruneLast=true"},
		{"", wave + `: "3"`, "", "PruneLast=true"},
		{"", wave + `: "-2"`, "-2", "PruneLast=true"},
		{wave + `: "1"`, "", "0", "PruneLast=true"},
		{wave + `: "-5"`, wave + `: "-2"`, "-5", "PruneLast=true"},
		{options + ": Validate=false, " + hook + ": PreSync", "", "", "Validate=false,PruneLast=true"},
	} {
		input := strings.Replace(rolling, rollAnnotation, rollAnnotation+", "+c.secret, 1)
		result := requireClean(t, renderOn(t, input+workload("Deployment", "app", c.pod), shop))
		annotations := sealed(t, result, rolledName(t, result)).Annotations
		assert.Equal(t, c.wave, annotations[wave], c)
		assert.Equal(t, c.options, annotations[options], c)
		assert.NotContains(t, annotations, hook)
		assert.Equal(t, "true", sealed(t, result, rolledName(t, result)).Labels["precast.dev/rolled"])
		assert.NotContains(t, sealed(t, result, "db").Labels, "precast.dev/rolled")
		assert.NotContains(t, sealed(t, result, "db").Annotations[options], "PruneLast")
	}
}

func TestOnlyTheCopyIsImmutable(t *testing.T) {
	result := requireClean(t, renderOn(t, rolling+"immutable: true\n"+naming("db"), shop))
	assert.Nil(t, sealed(t, result, "db").Spec.Template.Immutable)
	assert.Equal(t, new(true), sealed(t, result, rolledName(t, result)).Spec.Template.Immutable)
}

func TestAPatchForEitherNameReachesBoth(t *testing.T) {
	for _, target := range []string{"db", "db-.*"} {
		patch := "patches: [{target: {name: '" + target + "'}, patch: 'spec: {template: {data: {a: b}}}'}]"
		result := requireClean(t, renderUnder(t, patch, rolling+naming("db"), shop))
		shown := requireClean(t, describe(t, patch, rolling+naming("db")))
		for _, s := range []*seal.SealedSecret{
			sealed(t, result, "db"), sealed(t, result, rolledName(t, result)), sealed(t, shown, "db"),
		} {
			assert.Equal(t, map[string]string{"a": "b"}, s.Spec.Template.Data, target)
		}
	}
}

func TestNoFieldOfAPackageKeepsTheNameOfAnOldCopy(t *testing.T) {
	server := serve(t, shop)
	first := requireClean(t, transform(t, "", rolling+naming("db")))
	stored := strings.Replace(first.Output, "secretName: db,", "secretName: "+rolledName(t, first)+",", 1)
	require.NotEqual(t, first.Output, stored)
	server.Put("/key", marker+"2")
	second := requireClean(t, transform(t, "", stored))
	assert.True(t, strings.HasSuffix(second.Output, naming(rolledName(t, second))), second.Output)
}

func TestAnOfflineRenderCannotMakeACopy(t *testing.T) {
	serve(t, shop)
	first := requireClean(t, transform(t, "", rolling))
	assertOnlyError(t, transform(t, "ssm: {offline: true}", first.Output+naming("db")), "one rolled copy of this Secret")
}

func TestAGeneratedConfigMapRollsItsPods(t *testing.T) {
	deployment := strings.Replace(workload("Deployment", "app", ""), "secretRef", "configMapRef", 1)
	renderAt := func(host, options string) (rendertest.Result, string) {
		dir := rendertest.Write(t, rendertest.Settings("ssm: {plain: [/], parametersFile: parameters.yaml}"),
			rendertest.File{Path: "parameters.yaml", Text: "- {Name: /host, Type: String, Value: " + host + "}"},
			rendertest.File{Path: "app.yaml", Text: deployment},
			rendertest.File{Path: "kustomization.yaml", Text: "namespace: web\nresources: [app.yaml]\nconfigMapGenerator:\n" +
				"- {name: db, literals: ['HOST=ref+awsssm://host'], options: {" + options + "}}"})
		result := requireClean(t, rendertest.RunIn(t, dir, render.Options{Paths: []string{dir}}))
		pod := rendertest.Get[appsv1.Deployment](t, result, "Deployment", "app").Spec.Template.Spec
		name := pod.Containers[0].EnvFrom[0].ConfigMapRef.Name
		assert.Equal(t, map[string]string{"HOST": host}, rendertest.Get[corev1.ConfigMap](t, result, "ConfigMap", name).Data)
		return result, name
	}
	_, old := renderAt("db-1", "immutable: true")
	result, current := renderAt("db-2", "immutable: true")
	assert.NotEqual(t, old, current)
	own := rendertest.Get[corev1.ConfigMap](t, result, "ConfigMap", current[:len(current)-len("-0123456789")])
	assert.Equal(t, "db-2", own.Data["HOST"])
	assert.Nil(t, own.Immutable)
	assert.Equal(t, new(true), rendertest.Get[corev1.ConfigMap](t, result, "ConfigMap", current).Immutable)

	_, fixed := renderAt("db-1", "disableNameSuffixHash: true")
	assert.Equal(t, "db", fixed)
}

func TestErrorsInRolling(t *testing.T) {
	named := func(name string) string { return strings.Replace(rolling, "name: db", "name: "+name, 1) }
	assertOnlyError(t, renderOn(t, named(strings.Repeat("a", 243)), shop), "use at most 242 characters")
	assertOnlyError(t, renderOn(t, named("site-tor-secret"), shop), "key must never change")
	assertOnlyError(t, renderOn(t, strings.Replace(rolling, "true", "on", 1), shop), `unknown value "on"`)

	result := renderWith(t, render.Options{}, rolling, strings.Replace(fromFile, seedName, `""`, 1), shop.file())
	assert.True(t, result.Failed)
	assert.Contains(t, result.Messages, "error: Secret web/db: metadata.annotations[precast.dev/roll]: without a seed")
	assert.Contains(t, renderOn(t, strings.Replace(rolling, "ref+awsssm://", "", 1), shop).Messages,
		"error: Secret web/db: metadata.annotations[precast.dev/roll]: this has no effect unless precast seals")
}
