package api_test

import (
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

const onionService = `
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata: {name: site, creationTimestamp: null, labels: {team: web}}
spec:
  rules: [{port: {number: 80}, backend: {service: {name: nginx, port: {name: http}}}}]
  template:
    metadata: {annotations: {example.com/owner: web}}
    spec:
      containers: [{name: tor, resources: {limits: {cpu: 1, memory: 1Gi}}}]
      nodeSelector: {pool: edge}
`

const externalService = `
apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata: {name: bank}
spec: {dnsName: bank.example.com, hijackDns: true, ports: [{port: 443, protocol: TCP}]}
`

const settings = `
apiVersion: precast.dev/v1alpha1
kind: Precast
spec:
  sealing: {certificateFile: cert.pem}
  egress: {tolerations: [{key: egress, operator: Exists}], topologySpread: {zone: {}}}
  patches: [{path: patch.yaml, target: {kind: Deployment}}]
`

func TestSchemas(t *testing.T) {
	type edit struct{ from, to string }
	tests := []struct {
		file, sample string
		harmless     []edit
		wrong        map[edit]string // by what the error must say
	}{
		{
			"tor.k8s.torproject.org/onionservice_v1alpha2.json", onionService,
			[]edit{{"containers: [{name: tor, resources: {limits: {cpu: 1, memory: 1Gi}}}]", ""}},
			map[edit]string{
				{"rules", "ruls"}:                "'ruls' not allowed",
				{"labels", "lables"}:             "'lables' not allowed",
				{"annotations", "anotations"}:    "'anotations' not allowed",
				{"nodeSelector", "nodeselector"}: "'nodeselector' not allowed",
				{"limits", "limit"}:              "'limit' not allowed",
				{"number: 80", `number: "80"`}:   "/number': got string",
				{"name: nginx, ", ""}:            "missing property 'name'",
				{"v1alpha2", "v1alpha1"}:         "at '/apiVersion'",
			},
		},
		{
			"egress.monzo.com/externalservice_v1.json", externalService,
			[]edit{{", protocol: TCP", ""}},
			map[edit]string{
				{"hijackDns", "hijackDNS"}:    "'hijackDNS' not allowed",
				{"protocol", "proto"}:         "'proto' not allowed",
				{"true", `"yes"`}:             "/hijackDns': got string",
				{"kind: ExternalService", ""}: "missing property 'kind'",
			},
		},
		{
			"precast.dev/precast_v1alpha1.json", settings,
			[]edit{{"spec:", "metadata: {name: precast}\nspec:"}},
			map[edit]string{
				{"certificateFile", "certFile"}: "'certFile' not allowed",
				{"zone", "zones"}:               "'zones' not allowed",
				{"operator", "op"}:              "'op' not allowed",
				{"target", "targets"}:           "'targets' not allowed",
			},
		},
	}
	for _, test := range tests {
		t.Run(test.file, func(t *testing.T) {
			// This is the library that kubeconform uses.
			schema, err := jsonschema.NewCompiler().Compile("../schemas/" + test.file)
			require.NoError(t, err)
			validate := func(e edit) error {
				require.Contains(t, test.sample, e.from)
				var object any
				require.NoError(t, yaml.Unmarshal([]byte(strings.Replace(test.sample, e.from, e.to, 1)), &object))
				return schema.Validate(object)
			}
			for _, e := range append(test.harmless, edit{}) {
				require.NoError(t, validate(e), e)
			}
			for e, want := range test.wrong {
				assert.ErrorContains(t, validate(e), want, e)
			}
		})
	}
}
