package main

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
		file, sample    string
		harmless, wrong []edit
	}{
		{
			"tor.k8s.torproject.org/onionservice_v1alpha2.json", onionService,
			[]edit{{"containers: [{name: tor, resources: {limits: {cpu: 1, memory: 1Gi}}}]", ""}},
			[]edit{
				{"rules", "ruls"},
				{"labels", "lables"},
				{"annotations", "anotations"},
				{"nodeSelector", "nodeselector"},
				{"limits", "limit"},
				{"number: 80", `number: "80"`},
				{"name: nginx, ", ""},
				{"v1alpha2", "v1alpha1"},
			},
		},
		{
			"egress.monzo.com/externalservice_v1.json", externalService,
			[]edit{{", protocol: TCP", ""}},
			[]edit{{"hijackDns", "hijackDNS"}, {"protocol", "proto"}, {"true", `"yes"`}, {"kind: ExternalService", ""}},
		},
		{
			"precast.dev/precast_v1alpha1.json", settings,
			[]edit{{"spec:", "metadata: {name: precast}\nspec:"}},
			[]edit{{"certificateFile", "certFile"}, {"zone", "zones"}, {"operator", "op"}, {"target", "targets"}},
		},
	}
	for _, test := range tests {
		t.Run(test.file, func(t *testing.T) {
			// This is the library that kubeconform uses.
			schema, err := jsonschema.NewCompiler().Compile("../../schemas/" + test.file)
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
			for _, e := range test.wrong {
				assert.Error(t, validate(e), e)
			}
		})
	}
}
