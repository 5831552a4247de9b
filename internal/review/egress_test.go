package review_test

import "testing"

const pay = ": ExternalService pay: "

func TestAlertsAboutEgress(t *testing.T) {
	withField := func(field string) state { return edited("{dnsName:", "{"+field+", dnsName:") }
	checkAlerts(t, map[string]change{
		"another host": {
			after: edited("pay.example.com", "evil.example.com"),
			want: []string{
				"egress" + pay + "it leads to the new outside host evil.example.com, on 443/TCP",
				"access" + pay + "labelled pods of every namespace may now reach evil.example.com",
			},
		},
		"more ports": {
			after: edited("{port: 443}", "{port: 443}, {port: 22}, {port: 443, protocol: UDP}"),
			want:  []string{"egress" + pay + "it opens 22/TCP, 443/UDP to pay.example.com"},
		},
		"the same host at another address": {
			after: withField("ipOverride: [192.0.2.1]"),
			want:  []string{"egress" + pay + "it now sends the traffic for pay.example.com to 192.0.2.1"},
		},
		"no more override": {
			before: withField("ipOverride: [192.0.2.1]"),
			want:   []string{"egress" + pay + "it now sends the traffic for pay.example.com to the addresses from DNS"},
		},
		"a hijack": {
			after: withField("hijackDns: true"),
			want:  []string{"egress" + pay + "cluster DNS now answers pay.example.com with this gateway"},
		},
		"a labelled workload": {
			after: edited("{app: shop}", `{egress.monzo.com/allowed-pay: "true"}`),
			want:  []string{"access" + pay + "Deployment web/shop is newly labelled to reach pay.example.com"},
		},
		"another Envoy": {
			after: state{settings: "egress: {image: example.com/envoy}"},
			want:  []string{"image: Deployment egress-operator-system/pay: its container gateway now runs example.com/envoy"},
		},
	})
}

func TestAlertsAboutAllowedNamespaces(t *testing.T) {
	allowing := func(namespaces string) state {
		return edited("{name: pay}", "{name: pay, annotations: {precast.dev/allowed-namespaces: '"+namespaces+"'}}")
	}
	checkAlerts(t, map[string]change{
		"widened": {
			before: allowing("web"), after: allowing("mine, web"),
			want: []string{"access" + pay + "labelled pods in mine may now reach pay.example.com"},
		},
		"removed": {
			before: allowing("web"),
			want:   []string{"access" + pay + "labelled pods of every namespace may now reach pay.example.com"},
		},
		"removed as the host changes": {
			before: allowing("web"), after: edited("pay.example.com", "evil.example.com"),
			want: []string{
				"egress" + pay + "it leads to the new outside host evil.example.com, on 443/TCP",
				"access" + pay + "labelled pods of every namespace may now reach evil.example.com",
			},
		},
		"widened by a patch": {
			before: allowing("web"),
			after: allowing("web").with(patched("NetworkPolicy",
				"[{op: add, path: /spec/ingress/0/from/0/namespaceSelector/matchExpressions/0/values/-, value: mine}]").settings),
			want: []string{
				"access" + pay + "labelled pods in mine may now reach pay.example.com",
				"patch: NetworkPolicy egress-operator-system/pay: what patches do to it changes, in spec.ingress",
			},
		},
		"narrowed": {before: allowing("mine, web"), after: allowing("web")},
		"added":    {after: allowing("web")},
	})
}
