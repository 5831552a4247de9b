package review_test

import (
	_ "embed"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/review"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

//go:embed testdata/app.yaml
var app string

// state is a repository: testdata/app.yaml after some edits, with settings and other files.
type state struct {
	// edits has pairs of a text that occurs once, and its replacement.
	edits    []string
	settings string
	files    []rendertest.File
}

func edited(pairs ...string) state { return state{edits: pairs} }

func replaceOnce(t *testing.T, text, old, replacement string) string {
	t.Helper()
	require.Equal(t, 1, strings.Count(text, old), old)
	return strings.Replace(text, old, replacement, 1)
}

func (s state) render(t *testing.T, masker *review.Masker) review.Side {
	t.Helper()
	input := app
	for i := 0; i < len(s.edits); i += 2 {
		input = replaceOnce(t, input, s.edits[i], s.edits[i+1])
	}
	files := append([]rendertest.File{{Path: "app/app.yaml", Text: input}, rendertest.Settings(s.settings)}, s.files...)
	paths := []string{rendertest.Write(t, files...) + "/app"}
	result := rendertest.Run(t, render.Options{Paths: paths, Mode: krm.Describe, Mask: masker.Mask})
	require.False(t, result.Failed, result.Messages)
	return result.Side
}

func compare(t *testing.T, before, after state) review.Comparison {
	t.Helper()
	masker := new(review.Masker)
	result, err := review.Compare(before.render(t, masker), after.render(t, masker), masker)
	require.NoError(t, err)
	return result
}

// change is a pull request, and all the alerts that it must raise, each as "topic: object: message".
type change struct {
	before, after state
	want          []string
}

func checkAlerts(t *testing.T, changes map[string]change) {
	t.Helper()
	for name, c := range changes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := compare(t, c.before, c.after)
			var got []string
			for _, alert := range result.Alerts {
				line := fmt.Sprintf("%s: %s: %s", alert.Topic, alert.Object, alert.Message)
				got = append(got, strings.Replace(line, " : ", " ", 1))
			}
			assert.Equal(t, c.want, got)
			assert.NotEmpty(t, written(t, "text", result), "the default format must show every difference")
		})
	}
}

func patched(kind, patch string) state {
	return state{settings: fmt.Sprintf("patches: [{target: {kind: %s}, patch: %q}]", kind, patch)}
}

func TestAHarmlessChangeRaisesNoAlert(t *testing.T) {
	hardened := patched("NetworkPolicy", "[{op: add, path: /spec/policyTypes/-, value: Egress}]")
	checkAlerts(t, map[string]change{
		"an app's release":      {after: edited("shop:1", "shop:2", "replicas: 2", "replicas: 3")},
		"a gateway's size":      {after: edited("ports: [{port: 443}]", "ports: [{port: 443}], maxReplicas: 20")},
		"a port that closes":    {before: edited("{port: 443}", "{port: 443}, {port: 80}")},
		"a label that goes":     {before: edited("{app: shop}", `{egress.monzo.com/allowed-pay: "true"}`)},
		"a renamed entry":       {after: edited("{password:", "{PASSWORD:")},
		"gateways' placement":   {after: state{settings: "egress: {nodeSelector: {pool: egress}}"}},
		"a patch for resources": {after: patched("Deployment", setContainer("resources", "{limits: {memory: 1Gi}}"))},
		"a client's Secret with another hash": {
			before: edited("[{name: alice}]", "[{name: alice-bbbbbbbbbb}]", "{name: alice, ", "{name: alice-bbbbbbbbbb, "),
			after:  edited("[{name: alice}]", "[{name: alice-cccccccccc}]", "{name: alice, ", "{name: alice-cccccccccc, "),
		},
		"another entry beside a client's key": {before: withBob(), after: withBob("AgNote", "AgOther")},
		"a parent's edit under the same patch": {
			before: hardened,
			after:  state{settings: hardened.settings, edits: []string{"{name: pay}", "{name: pay, labels: {a: b}}"}},
		},
	})
}

func TestTheSameStateInAnotherCheckoutIsNoDifference(t *testing.T) {
	same := state{settings: "ssm: {parametersFile: values.yaml}\nsealing: {scope: strict}"}
	slower := state{settings: "ssm: {parametersFile: values.yaml, timeout: 2m}"}
	assert.Equal(t, review.Untouched, compare(t, slower, same).Status)
}

func setContainer(field, value string) string {
	return "[{op: add, path: /spec/template/spec/containers/0/" + field + ", value: " + value + "}]"
}

func withBob(pairs ...string) state {
	return edited(append([]string{"[{name: alice}]", "[{name: alice}, {name: bob}]"}, pairs...)...)
}

func TestAlertsAboutPatches(t *testing.T) {
	open := patched("NetworkPolicy", "[{op: replace, path: /spec/ingress, value: [{}]}]")
	deleted := patched("NetworkPolicy", "{kind: NetworkPolicy, metadata: {name: any}, $patch: delete}")
	const unlabelled = "access" + pay + "pods with no label for it may now reach pay.example.com"
	const policy = "patch: NetworkPolicy egress-operator-system/pay: "
	checkAlerts(t, map[string]change{
		"opens a policy": {
			after: open, want: []string{unlabelled, policy + "what patches do to it changes, in spec.ingress"},
		},
		"is taken away":    {before: open, want: []string{policy + "what patches do to it changes, in spec.ingress"}},
		"deletes a policy": {after: deleted, want: []string{unlabelled, policy + "a patch deletes it"}},
		"stops deleting":   {before: deleted, want: []string{policy + "a patch no longer deletes it"}},
		"rewrites a torrc": {
			after: patched("ConfigMap, namespace: web", "[{op: replace, path: /data/torrc, value: mine}]"),
			want:  []string{"patch: ConfigMap web/site-tor-config: what patches do to it changes, in data.torrc"},
		},
		"replaces tor's command": {
			after: patched("Deployment, namespace: web", setContainer("command", "[leak]")),
			want: []string{"patch: Deployment web/site-tor-daemon: what patches do to it changes, " +
				"in spec.template.spec.containers[tor].command"},
		},
		"has a Secret copied": {
			after: patched("SealedSecret", "{kind: SealedSecret, metadata: {name: any}, "+
				"spec: {template: {metadata: {annotations: {replicate-to: all}}}}}"),
			want: []string{"patch: SealedSecret web/db: what patches do to it changes, " +
				"in spec.template.metadata.annotations.replicate-to"},
		},
	})
}
