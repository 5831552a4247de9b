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

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/testing/rendertest"
	"github.com/precast-krm/precast/internal/testing/sealtest"
)

const rollAnnotation = `precast.dev/roll: "true"`

var rolling = secretYAML("name: db, annotations: {"+rollAnnotation+"}", "stringData: {k: 'ref+awsssm://key'}")

// app names the Secret wherever it says SECRET, and something else wherever it says db.
const app = `---
apiVersion: batch/v1
kind: CronJob
metadata:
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
metadata: {name: db}
spec:
  tls: [{secretName: SECRET}]
  certificateRefs: [{name: SECRET}, {name: db, namespace: other}, {name: db, kind: Other}]
  valuesFrom: [{kind: Secret, name: SECRET}, {kind: ConfigMap, name: db}]
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: db, namespace: other}
imagePullSecrets: [{name: db}]
`

func naming(secret string) string { return strings.ReplaceAll(app, "SECRET", secret) }

func rolledName(t *testing.T, result rendertest.Result) string {
	t.Helper()
	var names []string
	for _, o := range result.Objects {
		if o.ID.Kind == "SealedSecret" {
			names = append(names, o.ID.Name)
		}
	}
	require.Len(t, names, 1, result.Messages)
	return names[0]
}

func TestWorkloadsFollowARolledSecret(t *testing.T) {
	result := requireClean(t, render(t, rolling+naming("db"), shop))
	name := rolledName(t, result)
	assert.True(t, strings.HasSuffix(result.Output, naming(name)), result.Output)
	assert.Equal(t, marker, entries(unseal(t, result, name))["k"])
	assert.Equal(t, result.Output, requireClean(t, render(t, result.Output, shop)).Output)

	shown := requireClean(t, renderWith(t, render.Options{Mode: krm.Describe}, rolling+naming("db"), "namespace: web"))
	assert.Equal(t, "db-xxxxxxxxxx", rolledName(t, shown))
	assert.True(t, strings.HasSuffix(shown.Output, naming("db-xxxxxxxxxx")))
}

func TestTheSuffixIsAsSpecified(t *testing.T) {
	mac := hmac.New(sha512.New, []byte(seed))
	for _, field := range []string{"precast.dev/roll/v1", "web", "db", "k", marker} {
		mac.Write(append(binary.BigEndian.AppendUint64(nil, uint64(len(field))), field...))
	}
	assert.Equal(t, fmt.Sprintf("db-%.5x", mac.Sum(nil)), rolledName(t, render(t, rolling, shop)))
}

func TestOnlyAValueRollsPods(t *testing.T) {
	name := rolledName(t, render(t, rolling, shop))
	assert.NotEqual(t, name, rolledName(t, render(t, rolling, store{"/key": marker + "2"})))

	another := rendertest.File{Path: "cert.pem", Text: sealtest.NewKey(2048).Certificate}
	assert.Equal(t, name, rolledName(t, renderWith(t, render.Options{}, rolling, fromFile, shop.file(), another)))
	respelt := strings.NewReplacer("//key", "//plain", "name: db,", "name: db, labels: {a: b},").Replace(rolling)
	assert.Equal(t, name, rolledName(t, render(t, respelt, shop)))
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
	assert.Equal(t, "db", rolledName(t, stopped))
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
	result := requireClean(t, render(t, input, parameters))
	tor, err := json.Marshal(rendertest.Get[appsv1.Deployment](t, result, "Deployment", "site-tor-daemon"))
	require.NoError(t, err)
	assert.Contains(t, string(tor), `"name":"`+rolledName(t, result)+`"`)
	assert.Equal(t, result.Output, requireClean(t, render(t, result.Output, parameters)).Output)
}

func TestWhatCannotFollowGetsANote(t *testing.T) {
	assertOnlyNote(t, render(t, rolling, shop), "nothing in the input uses this Secret")
	for path, body := range map[string]string{
		"spec.auth.existingSecret":  "spec: {auth: {existingSecret: db}}",
		"rules[0].resourceNames[0]": "rules: [{resources: [secrets], resourceNames: [db]}]",
	} {
		other := "---\napiVersion: example.com/v1\nkind: Other\nmetadata: {name: o}\n" + body
		assertOnlyNote(t, render(t, rolling+naming("db")+other, shop), path+": if this names the Secret db")
	}
}

func TestErrorsInRolling(t *testing.T) {
	named := func(name string) string { return strings.Replace(rolling, "name: db", "name: "+name, 1) }
	assertOnlyError(t, render(t, named(strings.Repeat("a", 243)), shop), "use at most 242 characters")
	assertOnlyError(t, render(t, named("site-tor-secret"), shop), "the key must never change")
	assertOnlyError(t, render(t, strings.Replace(rolling, "true", "on", 1), shop), `unknown value "on"`)

	result := renderWith(t, render.Options{}, rolling, strings.Replace(fromFile, seedName, `""`, 1), shop.file())
	assert.True(t, result.Failed)
	assert.Contains(t, result.Messages, "error: Secret web/db: metadata.annotations[precast.dev/roll]: without a seed")
	assert.Contains(t, render(t, strings.Replace(rolling, "ref+awsssm://", "", 1), shop).Messages,
		"warning: Secret web/db: metadata.annotations[precast.dev/roll]: this has no effect unless precast seals")
}

func TestANameBesideAKeyGetsANote(t *testing.T) {
	const users = `---
apiVersion: v1
kind: Pod
metadata: {name: p}
spec:
  containers:
  - env:
    - valueFrom: {secretKeyRef: {name: db, key: k}}
    - valueFrom: {configMapKeyRef: {name: db, key: k}}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: m}
spec:
  endpoints: [{basicAuth: {password: {name: db, key: k}}}]
`
	assertOnlyNote(t, render(t, rolling+users, shop), "basicAuth.password.name: if this names the Secret db")
}
