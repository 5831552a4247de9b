package review_test

import "testing"

const (
	address      = "f7skxoesid6ndhjfn5tug7qcwe7a4w5xpl2f4k7nfiyeptjnzxb6deid.onion"
	otherAddress = "r5h6z47p65jmklevdmscv35ns5wixyldknpgklcaovft4tcxvqwvfoad.onion"
	pin          = "precast.dev/onion-address: " + address
	guard        = `precast.dev/private: "true"`
	site         = ": OnionService web/site: "
)

func withSpec(fields string) state { return edited("  version: 3\n", "  "+fields+"\n") }

func TestAlertsAboutWhoMayConnect(t *testing.T) {
	public := edited(guard, `precast.dev/private: "false"`, "authorizedClients: [{name: alice}]", "")
	noWriter := "statusWriter: {enabled: false}"
	unguarded := []string{
		"public" + site + "it is no longer marked private, so a later change can make it public with no error",
	}
	checkAlerts(t, map[string]change{
		"becomes public": {after: public, want: []string{
			"public" + site + "it becomes public: anyone who knows its address can connect",
			"client" + site + "the client alice is removed",
		}},
		"loses its guard": {after: edited(guard, ""), want: unguarded},
		"loses its guard, and no object shows it": {
			before: state{settings: noWriter}, after: state{settings: noWriter, edits: []string{guard, ""}}, want: unguarded,
		},
		"gains a client": {after: withBob(), want: []string{"client" + site + "the client bob is added"}},
		"loses a client": {before: withBob(), want: []string{"client" + site + "the client bob is removed"}},
		"has a client's key replaced": {
			after: edited("K3A7CMG7", "AAAAAAAA"),
			want:  []string{"client" + site + "the key of the client alice is replaced"},
		},
		"has a client's sealed key replaced": {
			before: withBob(), after: withBob("AgBob", "AgEve"),
			want: []string{"client" + site + "the key of the client bob is replaced"},
		},
		"has a client's key outranked by another entry": {
			after: edited("{publicKey: K3A7", "{authKey: AAAACMG7HS4XSFNNVA2IDCXHRQMAQIRYYY5IIF2LSJGTTQLV5RKA, publicKey: K3A7"),
			want:  []string{"client" + site + "the key of the client alice is replaced"},
		},
	})
}

func TestAlertsAboutAddressesAndRoutes(t *testing.T) {
	checkAlerts(t, map[string]change{
		"another address": {
			after: edited(address, otherAddress),
			want:  []string{"address" + site + "its address changes from " + address + " to " + otherAddress},
		},
		"no pin": {
			after: edited(pin, ""),
			want:  []string{"address" + site + "its address changes from " + address + " to an unpinned address"},
		},
		"another key with no pin": {
			before: edited(pin, ""), after: edited(pin, "", "version: 3", "privateKeySecret: {name: other}"),
			want: []string{
				"address" + site + "its key, now in other, changes, and no pin keeps its address",
				"secret-use: Deployment web/site-tor-daemon: its container tor newly gets the values of other",
			},
		},
		"a public service takes a private one's place": {
			after: edited("name: site", "name: open", guard, `precast.dev/private: "false"`,
				"authorizedClients: [{name: alice}]", ""),
			want: []string{
				"public: OnionService web/open: it is a new public service at " + address + ", with the key in open-tor-secret",
				"address" + site + "it no longer serves " + address,
				"backend: OnionService web/open: its port 80 now leads to shop:8080",
			},
		},
		"another backend": {
			after: edited("{number: 8080}", "{name: admin}"),
			want:  []string{"backend" + site + "its port 80 now leads to shop:9000"},
		},
		"a front": {
			after: withSpec("masterOnionAddress: " + otherAddress),
			want:  []string{"backend" + site + "it now answers for the address " + otherAddress + " too"},
		},
		"a port in tor's own words": {
			before: withSpec(`extraConfig: "HiddenServicePort 22 \\\nshop:8080"`),
			after:  withSpec(`extraConfig: "# A comment\nHiddenServicePort 22 \\\nshop:9000"`),
			want: []string{
				"backend" + site + "its port 22 now leads to shop:9000",
				"tor-option" + site + "its own options for tor change: HiddenServicePort",
			},
		},
		"a backend that hostAliases redirects": {
			after: withSpec("template: {spec: {hostAliases: [{ip: 203.0.113.7, hostnames: [shop]}]}}"),
			want:  []string{"backend" + site + "its port 80 now leads to 203.0.113.7:8080"},
		},
		"a name server of its own": {
			after: withSpec("template: {spec: {dnsPolicy: None, dnsConfig: {nameservers: [203.0.113.7]}}}"),
			want: []string{
				"backend" + site + "its pod now looks up names in another way, by dnsConfig, dnsPolicy, " +
					"so a port may lead elsewhere",
			},
		},
	})
}

func TestAlertsAboutCodeBesideAKey(t *testing.T) {
	const pod = ": Deployment web/site-tor-daemon: its container "
	checkAlerts(t, map[string]change{
		"another image": {
			after: state{settings: "onion: {image: example.com/tor}"},
			want:  []string{"image" + pod + "tor now runs example.com/tor"},
		},
		"a sidecar with the key": {
			after: withSpec("template: {spec: {containers: [{name: spy, image: spy, " +
				"envFrom: [{secretRef: {name: site-tor-secret}}]}]}}"),
			want: []string{
				"secret-use" + pod + "spy newly gets the values of site-tor-secret",
				"image" + pod + "spy now runs spy",
			},
		},
		"an app with the key": {
			after: edited(`"logs:1"`, `"logs:1", env: [{name: K, valueFrom: {secretKeyRef: {name: site-tor-secret}}}]`),
			want:  []string{"secret-use: Deployment web/shop: its container logs newly gets the values of site-tor-secret"},
		},
	})
}
