package repogen

import (
	"encoding/base64"
	"fmt"
	"strings"
)

const (
	service = `---
apiVersion: v1
kind: Service
metadata: {name: APP}
spec:
  selector: {app: APP}
  ports: [{name: http, port: 80, targetPort: http}]
`
	externalService = `---
apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata: {name: APP-api}
spec:
  dnsName: APP.example.com
  ports: [{port: 443}]
`
	onionService = `---
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata: {name: APP}
spec:
  rules:
  - port: {number: 80}
    backend:
      service: {name: APP, port: {name: http}}
`
	// private follows onionService, and names the Secrets that clientGenerator and keySecret make.
	private = `  privateKeySecret: {name: APP-key}
  authorizedClients: [{name: APP-client}]
`
	clientGenerator = "- {name: APP-client, literals: [publicKey=TBTY3YXUKW6OV3Q5MQMMC5LH2O66PEWLPQEQJVW3OTZIYUH4OESA]}\n"
	workloadHead    = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: APP}\n"
)

// keySecret holds an onion's key, which anyone can make again from the seed.
func (r *Repository) keySecret() string {
	key := []byte("== ed25519v1-secret: type0 ==\x00\x00\x00")
	for range 64 {
		key = append(key, byte(r.random.IntN(256)))
	}
	// tor's keys are clamped.
	key[32] &= 248
	key[63] = key[63]&63 | 64
	return "---\napiVersion: v1\nkind: Secret\nmetadata: {name: APP-key}\ndata:\n  privateKeyFile: " +
		base64.StdEncoding.EncodeToString(key) + "\n"
}

// workload returns a Deployment, written in one of the ways that people write them.
func (r *Repository) workload() string {
	labels, again := "{app: APP}", "{app: APP}"
	if r.random.IntN(4) == 0 {
		labels, again = "&labels {app: APP}", "*labels"
	}
	value := r.pick(`"yes"`, `"0123"`, `'1e3'`, `""`, `a # why`, `"café: ☕"`, "|\n            two\n            lines")
	return "---\n" + workloadHead + fmt.Sprintf(`spec:
  replicas: %d
  selector:
    matchLabels: %s
  template:
    metadata:
      labels: %s
    spec:
      containers:
      - name: app
        image: example.com/APP:1.%d
        ports: [{name: http, containerPort: 8080}]
        env:
        - name: MODE
          value: %s
        envFrom:
        - configMapRef: {name: APP}
        - secretRef: {name: APP}
        resources:
          requests: {cpu: %s, memory: 64Mi}
`, 1+r.random.IntN(3), labels, again, r.random.IntN(20), value, r.pick("100m", "1", "0.5"))
}

// patch returns one for an app's Deployment, as an entry of patches.
func (r *Repository) patch() string {
	const target = "- target: {kind: Deployment, name: APP}\n  patch: "
	return r.pick(
		"- patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: APP}, spec: {replicas: 5}}'\n",
		target+"'- {op: add, path: /spec/minReadySeconds, value: 7}'\n",
		target+"|\n    "+strings.ReplaceAll(workloadHead, "\n", "\n    ")+containerPatch,
	)
}

const containerPatch = "spec: {template: {spec: {containers: [{name: app, env: [{name: PATCHED, value: \"on\"}]}]}}}\n"

// saved returns a manifest as some editor might have saved it.
func (r *Repository) saved(text string) string {
	return r.pick(text, text, "# Owned by the team of APP.\n"+text+"---\n", strings.ReplaceAll(text, "\n", "\r\n"))
}

// base writes an app as a kustomization of its own, in apps/.
func (r *Repository) base(app string) {
	r.add("apps/APP/deployment.yaml", app, r.saved(r.workload()))
	r.add("apps/APP/service.yaml", app, r.saved(service))
	r.add("apps/APP/kustomization.yaml", app, `configMapGenerator:
- {name: APP, literals: [LOG_LEVEL=info]}
resources:
- deployment.yaml
- service.yaml
`)
}

// definition returns a CustomResourceDefinition of the length that upstream projects ship.
func (r *Repository) definition() string {
	var fields strings.Builder
	for i := range 100 + r.random.IntN(200) {
		fmt.Fprintf(&fields, "          field%d:\n            description: What field %[1]d is for, at some length.\n"+
			"            type: %s\n", i, r.pick("string", "integer", "boolean"))
	}
	return `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: things.APP.example.com}
spec:
  group: APP.example.com
  names: {kind: Thing, plural: things}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
` + fields.String()
}
