package onion_test

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/precast-krm/precast/internal/testing/rendertest"
)

// listed maps the paths at which the output may differ from tor-controller's to
// the row of the table of differences in docs/onion.md that says why.
var listed = []struct{ paths, row string }{
	{`^Secret \S+-(tor-secret|key)$`, "Keys"},
	{`^Secret \S+-tor-auth$`, "Client keys"},
	{`^ConfigMap \S+-tor-config$`, "Configuration"},
	{
		`^\w+ \S+ metadata\.(ownerReferences|annotations\.precast\.dev/|labels\.app\.kubernetes\.io/managed-by)`,
		"Ownership",
	},
	{`^Role \S+ rules|^RoleBinding \S+ subjects`, "Role"},
	{`automountServiceAccountToken$`, "Pod"},
	{`spec\.strategy\.rollingUpdate\.max|template\.metadata\.annotations\.precast\.dev/config-hash$`, "Updates"},
	{`containers\[tor\]\.(image|imagePullPolicy|command|args|terminationMessagePolicy)\b`, "Pod"},
	{`containers\[tor\]\.(readiness|liveness)Probe`, "Pod"},
	{`containers\[tor\]\.securityContext`, "Pod"},
	{`containers\[tor\]\.resources`, "Pod"},
	{`(volumes|containers\[tor\]\.volumeMounts)\[(private-key|authorized-clients|tor-\w+)\]`, "Pod"},
	{`^torrc (DataDirectory|Log|MaxMemInQueues) `, "Configuration"},
	{`^torrc MetricsPortPolicy accept (0\.0\.0\.0/0|127\.0\.0\.1)$`, "Metrics"},
}

// listedByCase is like listed, for one recording each.
var listedByCase = map[string]struct{ paths, row string }{
	"named-backend-port":    {`^torrc HiddenServicePort 80 web:(0|8080)$`, "Backends"},
	"pod-template-metadata": {`template\.metadata\.(labels\.team|annotations\.example\.com/scrape)$`, "Template"},
}

// notBoth holds the recordings in which only one of the two makes a Deployment.
var notBoth = map[string]struct {
	row     string
	renders bool
}{
	"backend-missing":            {"Backends", true},
	"pod-template-tor-container": {"Template", true},
	"several-rules-unnamed":      {"Unnamed rules", true},
	"version-2":                  {"Refused", false},
}

// serverDefaults are what the API server, or the operator's Go types, added to the recordings.
var serverDefaults = regexp.MustCompile(
	`(progressDeadlineSeconds=600|replicas=1|revisionHistoryLimit=10|dnsPolicy=ClusterFirst|` +
		`restartPolicy=Always|schedulerName=default-scheduler|terminationGracePeriodSeconds=30|serviceAccount=\S+-tor-sa|` +
		`terminationMessagePath=/dev/termination-log|terminationMessagePolicy=File|imagePullPolicy=IfNotPresent|` +
		`internalTrafficPolicy=Cluster|ipFamilies\[0\]=IPv4|ipFamilyPolicy=SingleStack|sessionAffinity=None|` +
		`type=ClusterIP|bearerTokenSecret\.key=)$`)

func TestAgainstTheOperatorsRecordings(t *testing.T) {
	t.Parallel()
	for _, dir := range rendertest.RecordedCases(t, "onion") {
		t.Run(filepath.Base(dir), func(t *testing.T) { compareRecording(t, dir) })
	}
}

func compareRecording(t *testing.T, dir string) {
	t.Helper()
	input, recorded := readText(t, dir, "input.yaml"), readText(t, dir, "recorded.yaml")
	result := rendertest.Render(t, input, "strict: false")
	theyRender := strings.Contains(recorded, "\nkind: Deployment\n")
	if only, differs := notBoth[filepath.Base(dir)]; differs {
		assert.Equal(t, only.renders, !result.Failed, result.Messages)
		assert.Equal(t, only.renders, !theyRender)
		return
	}
	require.Equal(t, theyRender, !result.Failed, result.Messages)
	if !theyRender {
		return
	}

	ours, theirs := children(t, result.Output, input), children(t, recorded, input)
	var config map[string]string
	for name, fields := range ours {
		if strings.HasPrefix(name, "ConfigMap ") {
			config = fields
		}
	}
	differences := slices.Concat(objectDifferences(ours, theirs),
		torrcDifferences(t, config["data.torrc"], readText(t, dir, "torrc")))
	for _, difference := range differences {
		assert.True(t, isListed(filepath.Base(dir), difference), "docs/onion.md lists no difference at: %s", difference)
	}
	obConfig, _ := os.ReadFile(filepath.Join(dir, "ob_config"))
	assert.Equal(t, strings.Fields(string(obConfig)), strings.Fields(config["data.ob_config"]))
}

func isListed(recording, difference string) bool {
	allowed := slices.Clone(listed)
	if own, ok := listedByCase[recording]; ok {
		allowed = append(allowed, own)
	}
	return slices.ContainsFunc(allowed,
		func(l struct{ paths, row string }) bool { return regexp.MustCompile(l.paths).MatchString(difference) })
}

func TestDocsListEveryDifference(t *testing.T) {
	t.Parallel()
	docs := readText(t, "../../docs", "onion.md")
	for _, l := range slices.Concat(listed, slices.Collect(maps.Values(listedByCase))) {
		assert.Contains(t, docs, "\n| "+l.row+" |")
	}
	for _, only := range notBoth {
		assert.Contains(t, docs, "\n| "+only.row+" |")
	}
}

func readText(t *testing.T, dir, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, name))
	require.NoError(t, err)
	return string(text)
}

// objects holds each object's fields by path, under "Kind name".
type objects map[string]map[string]string

func children(t *testing.T, manifests, input string) objects {
	t.Helper()
	all := flatten(t, manifests)
	for name := range flatten(t, input) {
		delete(all, name)
	}
	return all
}

func flatten(t *testing.T, manifests string) objects {
	t.Helper()
	all := objects{}
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests)); ; {
		var object any
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			return all
		}
		require.NoError(t, err)
		fields := map[string]string{}
		addFields(fields, "", object)
		all[fields["kind"]+" "+fields["metadata.name"]] = fields
	}
}

func addFields(fields map[string]string, path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			addFields(fields, strings.TrimPrefix(path+"."+key, "."), item)
		}
	case []any:
		for i, item := range value {
			var subscript any = i
			if named, ok := item.(map[string]any); ok && named["name"] != nil {
				subscript = named["name"]
			}
			addFields(fields, fmt.Sprintf("%s[%v]", path, subscript), item)
		}
	default:
		fields[path] = fmt.Sprint(value)
	}
}

// objectDifferences returns "Kind name" for an object that one side lacks, and "Kind name path" for a field.
func objectDifferences(ours, theirs objects) []string {
	var differences []string
	for _, name := range unionOfKeys(ours, theirs) {
		if ours[name] == nil || theirs[name] == nil {
			differences = append(differences, name)
			continue
		}
		for _, path := range unionOfKeys(ours[name], theirs[name]) {
			our, set := ours[name][path]
			their := theirs[name][path]
			if our != their && (set || !serverDefaults.MatchString(path+"="+their)) {
				differences = append(differences, name+" "+path)
			}
		}
	}
	return differences
}

func unionOfKeys[V any](a, b map[string]V) []string {
	union := maps.Clone(a)
	maps.Copy(union, b)
	return slices.Sorted(maps.Keys(union))
}

// torrcDifferences returns the lines that one side lacks. The others must be in the same order.
func torrcDifferences(t *testing.T, ours, theirs string) []string {
	t.Helper()
	var differences []string
	shared := func(torrc, other string) (lines []string) {
		for line := range strings.Lines(torrc) {
			text := strings.TrimSpace(line)
			switch {
			case text == "" || text[0] == '#':
			case strings.Contains("\n"+other, "\n"+line):
				lines = append(lines, text)
			default:
				differences = append(differences, "torrc "+text)
			}
		}
		return lines
	}
	assert.Equal(t, shared(theirs, ours), shared(ours, theirs))
	return differences
}
