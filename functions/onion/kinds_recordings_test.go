package onion_test

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/precast-krm/precast/internal/testing/oniontest"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

// allowance is a pattern of differences from the operator, and the row of a page's table that explains them.
// With a recording's name, it holds for that one alone.
type allowance struct{ recording, paths, row string }

// refusal is an error that precast gives for a recording, and the edit after which the rest can be compared.
type refusal struct{ recording, message, from, to, row string }

const (
	ownership = `^\w+ \S+ metadata\.(ownerReferences|annotations\.precast\.dev/|labels\.app\.kubernetes\.io/managed-by)`
	rights    = `^Role \S+ rules|^RoleBinding \S+ subjects`
	hardening = `automountServiceAccountToken$|containers\[(tor|onionbalance)\]\.(image|imagePullPolicy|command|args|` +
		`terminationMessagePolicy|\w+Probe|securityContext|resources|volumeMounts)\b|volumes\[tor-\w+\]`
	configMap = `^ConfigMap \S+-tor-config data\.|annotations\.precast\.dev/config-hash$|^torrc (Log|MaxMemInQueues) `
	podLabels = `template\.metadata\.(labels\.team|annotations\.example\.com/owner)$`
)

var torAllowances = []allowance{
	{"", hardening, "Pod"},
	{"", rights, "Role"},
	{"", ownership, "Ownership"},
	{"", configMap, "Configuration"},
	{"", `^Secret \S+-tor-secret$`, "Default password"},
	{"", `^torrc (HashedControlPassword |%include /run/tor/passwords$)`, "Hashes"},
	{"", `^torrc SocksPolicy accept 0.0.0.0/0,accept ::/0$`, "Policy"}, // which is tor's default
	{"pod-template", podLabels, "Template"},
	{"client-ports", `^torrc SocksPort 0$`, "SOCKS off"},
	{"client-ports", `^torrc SocksPolicy accept 10.0.0.0/8,reject \*$`, "Policy"},
	{"client-ports", `securityContext\.sysctls`, "Low ports"},
	{"client-ports", `^torrc TransProxyType TPROXY$`, "`transproxytype`"},
	{"socks-options", `^torrc SocksPort 0.0.0.0:1080 IsolateDestAddr[, ]IsolateDestPort$`, "Flags"},
	{"control-and-metrics", `metrics-svc spec\.ports\[metrics\]\.targetPort$|^torrc MetricsPort \[::\]`, "Metrics"},
	{"control-and-metrics", `^torrc MetricsPortPolicy accept 10.0.0.0/8(,reject \*)?$`, "Policy"},
	{"custom-config", `volumes\[custom-\d\]|^torrc %include /(config/|etc/precast/includes)`, "Included files"},
	{"server", `^torrc (ORPort 9999|SocksPort 0)$`, "`server`"},
}

var torRefusals = []refusal{
	{"client-ports", "TPROXY needs privileges", `transproxytype: TPROXY`, "", "`transproxytype`"},
	{"control-passwords", "spec.control.secret:", `secret:\n +- throwaway-inline`, "", "Hashes"},
	{"server", "makes no relay", `(?s)    address:.*`, "  config: ORPort 9999\n", "`server`"},
}

var balancedAllowances = []allowance{
	{"", `^Secret \S+-tor-secret$`, "Keys"},
	{"", hardening + `|volumes\[(ob-secret|private-key|onionbalance-config)\]`, "Front pod"},
	{"", `^torrc (ControlPort 127.0.0.1:9051|ControlSocket \S+|CookieAuth\w+ \S+|DataDirectory \S+)$`, "Control port"},
	{"", configMap, "Configuration"},
	{"", rights, "Role"},
	{"", ownership, "Ownership"},
	{"", `^Deployment \S+-tor-obb-\d-tor-daemon spec\.(minReadySeconds|progressDeadlineSeconds)$`, "Updates"},
	{"", `^OnionService \S+ status\.`, "Status"},
	{"pod-templates", podLabels, "Template"},
	{"key-secret-single-key", `^\w+ forum-tor-obb-\d\S*$|^instances$`, "Keys"},
	{"unsafe-template", `^OnionService \S+ spec\.(privateKeySecret|authorizedClients)`, "Unsafe template"},
	{"unsafe-template", `^instances$`, "Configuration"},
	{"pod-templates", `^instances$`, "Configuration"},
}

var balancedRefusals = []refusal{
	{"unsafe-template", "no client authorization", `authorizedClients:\n +- name: alice`, "", "Unsafe template"},
	{"unsafe-template", "backends with one key", `privateKeySecret:\n +name: backend-key`, "", "Unsafe template"},
	{"unsafe-template", "the backends answer for", `masterOnionAddress: \S+`, "", "Unsafe template"},
}

// recordedKind is one of the operator's recordings of a Tor or a balanced service, and what precast makes of it.
type recordedKind struct {
	dir, name    string
	ours, theirs objects
}

func renderRecording(t *testing.T, dir, input string, refusals []refusal) recordedKind {
	t.Helper()
	r := recordedKind{dir: dir, name: filepath.Base(dir)}
	for _, refused := range refusals {
		if refused.recording == r.name {
			assert.Contains(t, rendertest.Render(t, input, oniontest.WithBalancer).Messages, refused.message)
			input = regexp.MustCompile(refused.from).ReplaceAllString(input, refused.to)
		}
	}
	result := rendertest.Render(t, input, oniontest.WithBalancer)
	require.False(t, result.Failed, result.Messages)
	r.ours, r.theirs = children(t, result.Output, input), children(t, readText(t, dir, "recorded.yaml"), input)
	return r
}

// differences compares the objects, and the torrc of one parent.
func (r recordedKind) differences(t *testing.T, parent string) []string {
	t.Helper()
	name := "ConfigMap " + parent + "-tor-config"
	require.NotEmpty(t, r.theirs[name]["data.torfile"])
	ours := slices.Collect(strings.Lines(r.ours[name]["data.torrc"]))
	// These spellings mean the same to tor, and so does any order of the ports.
	torfile := strings.ReplaceAll(r.theirs[name]["data.torfile"], " \n", "\n")
	theirs := slices.Collect(strings.Lines(strings.NewReplacer("\n+", "\n", " :::", " [::]:").Replace(torfile)))
	slices.Sort(ours)
	slices.Sort(theirs)
	differences := torrcDifferences(t, strings.Join(ours, ""), strings.Join(theirs, ""))
	isDefault := regexp.MustCompile(`^spec\.(strategy\.(type=RollingUpdate|\S+=25%)|serviceMonitor=false)$`).MatchString
	for name, fields := range r.theirs {
		maps.DeleteFunc(fields,
			func(path, value string) bool { return r.ours[name][path] == "" && isDefault(path+"="+value) })
	}
	return append(differences, objectDifferences(r.ours, r.theirs)...)
}

func (r recordedKind) allows(allowances []allowance, difference string) bool {
	return slices.ContainsFunc(allowances, func(a allowance) bool {
		return (a.recording == "" || a.recording == r.name) && regexp.MustCompile(a.paths).MatchString(difference)
	})
}

func parentOfKind(t *testing.T, all objects, kind string) map[string]string {
	t.Helper()
	for name, fields := range all {
		if strings.HasPrefix(name, kind+" ") {
			return fields
		}
	}
	require.FailNow(t, "there is no "+kind)
	return nil
}

func TestTorAgainstTheOperatorsRecordings(t *testing.T) {
	t.Parallel()
	for _, dir := range rendertest.RecordedCases(t, "tor") {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			input := readText(t, dir, "input.yaml")
			r := renderRecording(t, dir, input, torRefusals)
			for _, difference := range r.differences(t, parentOfKind(t, flatten(t, input), "Tor")["metadata.name"]) {
				assert.True(t, r.allows(torAllowances, difference), "docs/tor.md lists no difference at: %s", difference)
			}
		})
	}
}

func TestBalancedAgainstTheOperatorsRecordings(t *testing.T) {
	t.Parallel()
	for _, dir := range rendertest.RecordedCases(t, "balanced") {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			recorded := flatten(t, readText(t, dir, "recorded.yaml"))
			name := parentOfKind(t, recorded, "OnionBalancedService")["metadata.name"]
			r := renderRecording(t, dir, pinAsRecorded(readText(t, dir, "input.yaml"), name, recorded), balancedRefusals)
			differences := append(r.differences(t, name), r.balancerDifferences(t, name)...)
			for _, difference := range differences {
				ofAnOnionService := !strings.Contains(difference, " "+name+"-tor-") || strings.Contains(difference, "-obb-")
				assert.True(t, r.allows(balancedAllowances, difference) || ofAnOnionService && isListed("", difference),
					"docs/balanced.md lists no difference at: %s", difference)
			}
		})
	}
}

// pinAsRecorded pins the addresses of the keys that the operator made. Where it
// made no backend, or gave two the same key, any address will do.
func pinAsRecorded(input, name string, recorded objects) string {
	first := recorded["OnionService "+name+"-tor-obb-1"]["status.hostname"]
	second := recorded["OnionService "+name+"-tor-obb-2"]["status.hostname"]
	pins := "precast.dev/backend-addresses: '" + first + "," + second + "'"
	if first == second {
		pins = oniontest.BackendPins(oniontest.BackendKeys...)
	}
	if front := recorded["OnionBalancedService "+name]["status.hostname"]; front != "" {
		pins += ", precast.dev/onion-address: " + front
	}
	const head = "kind: OnionBalancedService\nmetadata:\n"
	return strings.Replace(input, head, head+"  annotations: {"+pins+"}\n", 1)
}

// balancerDifferences compares the files that the operator's agents wrote in the pods.
func (r recordedKind) balancerDifferences(t *testing.T, name string) (differences []string) {
	t.Helper()
	instances := func(text string) []map[string]string {
		var config struct {
			Services []struct{ Instances []map[string]string }
		}
		require.NoError(t, yaml.Unmarshal([]byte(text), &config))
		require.Len(t, config.Services, 1)
		return config.Services[0].Instances
	}
	ours := instances(r.ours["ConfigMap "+name+"-tor-config"]["data.config.yaml"])
	if !slices.EqualFunc(ours, instances(readText(t, r.dir, "config.yaml")), maps.Equal) {
		differences = append(differences, "instances")
	}
	for _, instance := range ours {
		if r.theirs["OnionService "+instance["name"]] != nil {
			config := r.ours["ConfigMap "+instance["name"]+"-tor-config"]
			assert.Equal(t, strings.Fields(readText(t, r.dir, "ob_config")), strings.Fields(config["data.ob_config"]))
			differences = append(differences, torrcDifferences(t, config["data.torrc"], readText(t, r.dir, "torrc"))...)
		}
	}
	return differences
}

func TestTheKindsPagesListEveryDifference(t *testing.T) {
	t.Parallel()
	check := func(page string, allowances []allowance, refusals []refusal) {
		text := readText(t, "../../docs", page) + readText(t, "../../docs", "onion.md")
		for _, a := range allowances {
			assert.Contains(t, text, "\n| "+a.row+" |", page)
		}
		for _, refused := range refusals {
			assert.Contains(t, text, "\n| "+refused.row+" |", page)
		}
	}
	check("tor.md", torAllowances, torRefusals)
	check("balanced.md", balancedAllowances, balancedRefusals)
}
