package tor_test

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/precast-krm/precast/internal/testing/oniontest"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

// inEachPlace renders a Tor with one option in each of the places for it, and further lines of spec.
func inEachPlace(t *testing.T, name, value string, spec ...string) map[string]rendertest.Result {
	t.Helper()
	line := name + " " + value
	file := func(entries string) string {
		return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: parts, namespace: web}\n" + entries + "\n"
	}
	const including = "configMapKeyRef: [{name: parts, key: a}]"
	results := map[string]rendertest.Result{}
	for place, input := range map[string][]string{
		"config":        {"config: " + strconv.Quote(line)},
		"two dashes":    {fmt.Sprintf("extraArgs: [--%s, %q]", name, value)},
		"one dash":      {fmt.Sprintf("extraArgs: [--hush, -%s, %q]", name, value)},
		"no dash":       {fmt.Sprintf("extraArgs: [/Nickname, ContactInfo, User, %s, %q]", name, value)},
		"a file":        {including, file("data: {a: " + strconv.Quote(line) + "}")},
		"a binary file": {including, file("binaryData: {a: " + base64.StdEncoding.EncodeToString([]byte(line)) + "}")},
	} {
		results[place] = oniontest.RenderWeb(t, append(input[1:], oniontest.SiteTor(append(spec, input[0])...))...)
	}
	return results
}

func TestAnOptionIsRefusedWhereverItIsSet(t *testing.T) {
	t.Parallel()
	for name, message := range map[string]string{
		"RunAsDaemon": "RunAsDaemon would end the container", "+runasd": "RunAsDaemon would end the container",
		"User": "User needs tor to start as root", "HashedControlPassword": "would let anyone",
		"HiddenServiceAuthorizeClient": "would serve everyone",
	} {
		for place, result := range inEachPlace(t, name, "hunter2", oniontest.ClosedSocks) {
			t.Run(name+" in "+place, func(t *testing.T) {
				oniontest.AssertOnly(t, result, "error", message)
				assert.NotContains(t, result.Messages, "hunter2")
			})
		}
	}
}

func TestAnOptionCountsWhereverItIsSet(t *testing.T) {
	t.Parallel()
	for place, result := range inEachPlace(t, "ORPort", "0.0.0.0:9999 IPv4Only", "server: {enable: true}") {
		assert.Empty(t, result.Messages, place)
	}
	for place, result := range inEachPlace(t, "SocksPort", "unix:/run/tor/socks", "client: {socks: {enable: false}}") {
		assert.NotContains(t, oniontest.ConfigOf(t, result)["torrc"], "SocksPort 0", place)
	}
}

func TestAnArgumentNeedsItsValue(t *testing.T) {
	t.Parallel()
	oniontest.AssertOnly(t, oniontest.RenderWeb(t,
		oniontest.SiteTor(oniontest.ClosedSocks, "extraArgs: [--StrictNodes 1]")), "error", "[0]: this has no value")
}

func TestAnOnionsKeyMustOutliveThePod(t *testing.T) {
	t.Parallel()
	const template = `template: {spec: {
    volumes: [{name: claim, persistentVolumeClaim: {claimName: a}}, {name: empty, emptyDir: {}}, {name: bare},
      {name: ephemeral, ephemeral: {}}],
    containers: [{name: tor, volumeMounts: [{name: empty, mountPath: /keys/tmp}, {name: claim, mountPath: /keys/},
      {name: bare, mountPath: /bare}, {name: ephemeral, mountPath: /ephemeral}]}]}}`
	for dir, lasts := range map[string]bool{
		"/keys/site": true, `"/keys/my site/"`: true, "/keys": true,
		"/var/lib/tor/site": false, "/run/tor/site": false, "/keys/tmp/site": false, "/keys/../site": false,
		"/keystore": false, "/bare/site": false, "/ephemeral/site": false, "keys/site": false,
	} {
		for place, result := range inEachPlace(t, "HiddenServiceDir", dir, oniontest.ClosedSocks, template) {
			if lasts {
				assert.Empty(t, result.Messages, "%s in %s", dir, place)
			} else {
				oniontest.AssertOnly(t, result, "error", "write an OnionService")
			}
		}
	}
	const state = "template: {spec: {volumes: [{name: tor-data, persistentVolumeClaim: {claimName: state}}]}}"
	assert.Empty(t, oniontest.RenderWeb(t,
		oniontest.SiteTor(oniontest.ClosedSocks, state, "config: HiddenServiceDir /var/lib/tor/site")).Messages)
}

func TestMetricsThatGiveAwayAnOnionAnswerOtherPodsOnlyOnRequest(t *testing.T) {
	t.Parallel()
	const state = "template: {spec: {volumes: [{name: tor-data, persistentVolumeClaim: {claimName: state}}]}}"
	for metrics, want := range map[string]string{
		"metrics: {enable: true}":                              "accept 127.0.0.1",
		"metrics: {enable: true}\n  serviceMonitor: true":      "accept *",
		"metrics: {enable: true, policy: [accept 10.0.0.0/8]}": "accept 10.0.0.0/8,reject *",
	} {
		for place, result := range inEachPlace(t, "HiddenServiceDir", "/var/lib/tor/site", oniontest.ClosedSocks, state,
			metrics) {
			assert.Contains(t, oniontest.ConfigOf(t, result)["torrc"], "\nMetricsPortPolicy "+want+"\n", place)
		}
	}
}
