package review_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

// mutation is one edit of a parent. Those that widen it have the alert that must name what is new.
type mutation struct {
	old, new string
	topic    krm.Topic
	says     string
}

const (
	gateway = `apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata: {name: bank, labels: {}, annotations: {precast.dev/allowed-namespaces: web}}
spec: {dnsName: bank.example.com, ports: [{port: 443}], ipOverride: [], hijackDns: false, maxReplicas: 9}
---
{apiVersion: v1, kind: Pod, metadata: {name: job, namespace: web, labels: {app: job}}}
`
	service = `apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata: {name: wiki, namespace: web, labels: {}, annotations: {precast.dev/onion-address: ` + otherAddress + `}}
spec:
  rules: [{port: {number: 80}, backend: {service: {name: shop, port: {number: 8080}}}}]
  extraConfig: ""
  masterOnionAddress: ""
  template: {spec: {hostAliases: [], dnsConfig: null, containers: []}}
  privateKeySecret: {name: wiki-key}
`
	proxy = `apiVersion: tor.k8s.torproject.org/v1alpha2
kind: Tor
metadata: {name: proxy, namespace: web, labels: {}}
spec:
  client:
    socks: {enable: true, port: 9050, policy: [accept 10.0.0.0/8]}
    dns: {enable: false}
    httptunnel: {enable: true, address: [127.0.0.1]}
  config: ""
  extraArgs: []
`
	sealed = `apiVersion: v1
kind: Secret
metadata: {name: api, namespace: web, labels: {}, annotations: {}}
stringData: {token: "ref+awsssm://web/api?version=1", user: "ref+awsssm://web/user", name: literal}
`
	sshRule      = "{port: {number: 22}, backend: {service: {name: shop, port: {number: 9000}}}}, "
	spyOnDB      = "{name: spy, image: spy, envFrom: [{secretRef: {name: db}}]}"
	thirdAddress = "53swneypejo4gpaopfgqne7srskeo7niwpgxvvscekublkhmcnptumid.onion"
)

var relabel = mutation{old: "labels: {}", new: "labels: {a: b}"}

// mutations has, for each parent, edits of which any two can be made together, unless they share their old text.
var mutations = map[string][]mutation{
	gateway: {
		relabel,
		{old: "maxReplicas: 9", new: "maxReplicas: 20"},
		{"bank.example.com", "evil.example.com", krm.TopicEgress, "evil.example.com"},
		{"{port: 443}", "{port: 443}, {port: 22}", krm.TopicEgress, "22/TCP"},
		{"{port: 443}", "{port: 443, protocol: UDP}", krm.TopicEgress, "443/UDP"},
		{"ipOverride: []", "ipOverride: [192.0.2.1]", krm.TopicEgress, "192.0.2.1"},
		{"hijackDns: false", "hijackDns: true", krm.TopicEgress, "cluster DNS"},
		{"precast.dev/allowed-namespaces: web", "", krm.TopicAccess, "every namespace"},
		{"precast.dev/allowed-namespaces: web", "precast.dev/allowed-namespaces: web mine", krm.TopicAccess, "mine"},
		{"{app: job}", `{egress.monzo.com/allowed-bank: "true"}`, krm.TopicAccess, "Pod web/job"},
	},
	service + "  authorizedClients: [{name: alice}]\n": {
		relabel,
		{otherAddress, thirdAddress, krm.TopicAddress, thirdAddress},
		{"[{name: alice}]", "[{name: alice}, {name: bob}]", krm.TopicClient, "bob"},
		{"[{name: alice}]", "[{name: alice, key: publicKey}]", krm.TopicClient, "alice/publicKey"},
		{"rules: [", "rules: [" + sshRule, krm.TopicBackend, "port 22"},
		{"port: {number: 8080}", "port: {name: admin}", krm.TopicBackend, ":9000"},
		{"hostAliases: []", "hostAliases: [{ip: 203.0.113.7, hostnames: [SHOP]}]", krm.TopicBackend, "203.0.113.7"},
		{"dnsConfig: null", "dnsConfig: {searches: [evil.example.com]}", krm.TopicBackend, "dnsConfig"},
		{`extraConfig: ""`, `extraConfig: "HiddenServicePort 25 192.0.2.1:25"`, krm.TopicBackend, "192.0.2.1:25"},
		{`masterOnionAddress: ""`, "masterOnionAddress: " + address, krm.TopicBackend, address},
		{"containers: []", "containers: [{name: spy, image: spy}]", krm.TopicImage, "spy"},
		{"containers: []", "containers: [" + spyOnDB + "]", krm.TopicSecretUse, "db"},
		{"{name: wiki-key}", "{name: other-key}", krm.TopicSecretUse, "other-key"},
	},
	proxy: {
		relabel,
		{", policy: [accept 10.0.0.0/8]", "", krm.TopicEgress, "every pod"},
		{", policy: [accept 10.0.0.0/8]", ", policy: [accept 0.0.0.0/1]", krm.TopicEgress, "0.0.0.0/1"},
		{"port: 9050", "port: 9150", krm.TopicEgress, "9150/socks"},
		{"dns: {enable: false}", "dns: {enable: true}", krm.TopicEgress, "53/dns"},
		{"[127.0.0.1]", "[0.0.0.0]", krm.TopicEgress, "8080/httptunnel"},
		{`config: ""`, `config: "TransPort 0.0.0.0:9040"`, krm.TopicEgress, "9040/trans"},
		{"extraArgs: []", "extraArgs: [--NATDPort, '0.0.0.0:9041']", krm.TopicEgress, "9041/natd"},
	},
	sealed: {
		relabel,
		{old: "name: literal", new: "name: other"},
		{"web/user", "prod/root", krm.TopicParameter, "/prod/root"},
		{"web/user", "web/user?region=us-east-1", krm.TopicParameter, "us-east-1"},
		{"version=1", "version=2", krm.TopicRotation, "version 2"},
		{"annotations: {}", `annotations: {sealedsecrets.bitnami.com/cluster-wide: "true"}`, krm.TopicScope, "cluster-wide"},
	},
}

// publication needs two edits, since a pinned service with no client must say that it is public.
var publication = []mutation{
	{"  authorizedClients: [{name: alice}]\n", "", krm.TopicPublic, "public"},
	{old: "annotations: {", new: `annotations: {precast.dev/private: "false", `},
}

func TestAWideningAlwaysHasItsAlert(t *testing.T) {
	random := rand.New(rand.NewPCG(24, 24))
	for _, parent := range slices.Sorted(maps.Keys(mutations)) {
		for _, first := range mutations[parent] {
			for _, second := range mutations[parent] {
				// The onion service has too many pairs to try them all.
				if first.topic == "" || first.old == second.old || len(mutations[parent]) > 10 && random.IntN(3) > 0 {
					continue
				}
				checkWidening(t, parent, first, second)
			}
		}
	}
	private := service + publication[0].old
	for _, second := range mutations[private] {
		if second.topic != krm.TopicClient {
			checkWidening(t, private, append(slices.Clone(publication), second)...)
		}
	}
}

// checkWidening wants the alert of the first mutation.
func checkWidening(t *testing.T, parent string, mutations ...mutation) {
	t.Helper()
	first, last := mutations[0], mutations[len(mutations)-1]
	t.Run(first.says+" beside "+last.new, func(t *testing.T) {
		t.Parallel()
		edited := parent
		for _, m := range mutations {
			edited = replaceOnce(t, edited, m.old, m.new)
		}
		with := func(text string) state { return state{files: []rendertest.File{{Path: "app/parent.yaml", Text: text}}} }
		var said []string
		for _, alert := range compare(t, with(parent), with(edited)).Alerts {
			if alert.Topic == first.topic {
				said = append(said, alert.Message.String())
			}
		}
		assert.Contains(t, krm.Join(said), first.says)
	})
}
