package review_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/review"
	"github.com/precast-krm/precast/internal/yamltree"
)

func parse(t *testing.T, text string) []*krm.Object {
	t.Helper()
	objects, err := yamltree.ParseEach(new(yamltree.Parser), []byte(text), func(d yamltree.Document) *krm.Object {
		return krm.NewObject(d, "input.yaml")
	})
	require.NoError(t, err)
	return objects
}

func unified(t *testing.T, before, after string) string {
	t.Helper()
	result, err := review.Compare(review.Side{Objects: parse(t, before)}, review.Side{Objects: parse(t, after)},
		new(review.Masker))
	require.NoError(t, err)
	return written(t, review.Text, result)
}

func written(t *testing.T, format review.Format, results ...review.Comparison) string {
	t.Helper()
	var text strings.Builder
	require.NoError(t, review.Review{Environments: results}.Write(&text, format))
	return text.String()
}

func TestLayoutCommentsAndOrderDoNotCount(t *testing.T) {
	assert.Empty(t, unified(t, `
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: &v "1", l: *v}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: b, labels: null}}
`, `
kind: ConfigMap # now first
metadata: {name: 'b'}
apiVersion: v1
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {l: '1', k: "1"}}
`))
}

func TestObjectsAreShownByNamespaceKindAndName(t *testing.T) {
	assert.Equal(t, `--- /dev/null
+++ Service a/new
@@ -0,0 +1,5 @@
+apiVersion: v1
+kind: Service
+metadata:
+  name: new
+  namespace: a
--- ConfigMap b/changed
+++ ConfigMap b/changed
@@ -4,4 +4,4 @@
   name: changed
   namespace: b
 data:
-  k: "1"
+  k: 1
--- ConfigMap b/gone
+++ /dev/null
@@ -1,5 +0,0 @@
-apiVersion: v1
-kind: ConfigMap
-metadata:
-  name: gone
-  namespace: b
`, unified(t, `
{apiVersion: v1, kind: ConfigMap, metadata: {name: gone, namespace: b}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: changed, namespace: b}, data: {k: "1"}}
`, `
{apiVersion: v1, kind: ConfigMap, metadata: {name: changed, namespace: b}, data: {k: 1}}
---
{apiVersion: v1, kind: Service, metadata: {name: new, namespace: a}}
`))
}

func TestASecretsValuesAreHiddenWhereverTheyLie(t *testing.T) {
	const secret = "{apiVersion: v1, kind: Secret, type: Opaque, "
	for name, fields := range map[string]string{
		"data":           "metadata: {name: s}, data: {key: VALUE}}",
		"misspelt field": "metadata: {name: s}, stringdata: {key: [{deep: VALUE}]}}",
		"not a mapping":  "metadata: {name: s}, stringData: VALUE}",
		"kubectl's copy": "metadata: {name: s, annotations: {kubectl.kubernetes.io/last-applied-configuration: VALUE}}}",
	} {
		t.Run(name, func(t *testing.T) {
			with := func(value string) string { return secret + strings.ReplaceAll(fields, "VALUE", value) }
			text := unified(t, with("hunter1"), with("hunter2"))
			assert.NotContains(t, text, "hunter")
			assert.Regexp(t, `(?m)^-.*\(hidden value 1\)\n\+.*\(hidden value 2\)$`, text)
			assert.Empty(t, unified(t, with("hunter1"), with("hunter1")))
		})
	}
}

func TestAnotherGroupsSecretIsNotMasked(t *testing.T) {
	assert.Contains(t, unified(t, "", "{apiVersion: example.com/v1, kind: Secret, metadata: {name: s}, spec: shown}"),
		"+spec: shown")
}

func TestObjectsWithoutANameAreToldApartByTheirGenerateName(t *testing.T) {
	job := func(prefix, image string) string {
		return "---\n{apiVersion: batch/v1, kind: Job, metadata: {namespace: shop, generateName: " + prefix +
			"}, image: " + image + "}\n"
	}
	before := job("migrate-", "a") + job("notify-", "b") + job("notify-", "c")
	assert.Empty(t, unified(t, before, job("notify-", "c")+job("notify-", "b")+job("migrate-", "a")))
	assert.Equal(t, `--- Job shop/notify-*
+++ Job shop/notify-*
@@ -3,4 +3,4 @@
 metadata:
   namespace: shop
   generateName: notify-
-image: b
+image: d
`, unified(t, before, job("notify-", "c")+job("migrate-", "a")+job("notify-", "d")))
}

func TestAFileIsShownLineByLineWhateverItHolds(t *testing.T) {
	for _, start := range []string{"space ", "\ttab", "\n", "  in", "bell\a", "😀", "crlf\r", "a\u2028b", "\u202e"} {
		configMap := func(value string) string {
			text := strconv.QuoteToASCII(start + "\nfirst\n" + value + "\nlast")
			return "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {file: " + text + "}}"
		}
		text := unified(t, configMap("old"), configMap("new"))
		assert.Contains(t, text, "\n     first\n-    old\n+    new\n     last\n", "%q", start)
		assert.False(t, strings.ContainsAny(text, "\a\r\u2028\u202e"), "%q", text)
	}
}

func TestAChangeThatLooksLikeNoneIsStillOne(t *testing.T) {
	configMap := func(text string) string {
		return `{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {file: "` + text + `"}}`
	}
	for _, other := range []string{`a\nb`, `a\nb\n\n`, `a\r\nb\n`, `a \nb\n`, `\na\nb\n`} {
		assert.Contains(t, unified(t, configMap(`a\nb\n`), configMap(other)), "@@", other)
	}
}

func TestAWorkloadRestartsOnlyIfItsControllerReplacesPods(t *testing.T) {
	effects := func(kind, fields, image string) (all []string) {
		side := func(image, value string) review.Side {
			return review.Side{Objects: parse(t, "{apiVersion: apps/v1, kind: "+kind+", metadata: {name: w}, spec: {"+fields+
				"template: {spec: {containers: [{name: c, image: "+image+", envFrom: [{configMapRef: {name: c}}]}]}}}}\n---\n"+
				"{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {k: "+value+"}}")}
		}
		result, err := review.Compare(side("a", "old"), side(image, "new"), new(review.Masker))
		require.NoError(t, err)
		for _, effect := range result.Effects {
			all = append(all, string(effect.Topic))
		}
		return all
	}
	assert.Equal(t, []string{"restart"}, effects("Deployment", "", "b"))
	assert.Equal(t, []string{"stale"}, effects("Deployment", "", "a"))
	assert.Equal(t, []string{"stale"}, effects("Deployment", "paused: true, ", "b"))
	assert.Equal(t, []string{"stale"}, effects("StatefulSet", "updateStrategy: {type: OnDelete}, ", "b"))
	assert.Empty(t, effects("Job", "", "b"))
}

func TestAPodIsStaleOnlyInTheEntriesThatItReads(t *testing.T) {
	effects := func(data string, keys ...string) (all []string) {
		var env string
		for _, key := range keys {
			name, key, _ := strings.Cut(key, "/")
			env += "{valueFrom: {configMapKeyRef: {name: " + name + ", key: " + key + "}}},"
		}
		side := func(data string) review.Side {
			return review.Side{Objects: parse(t,
				"{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, env: ["+env+"]}]}}\n---\n"+
					"{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {"+data+"}}\n---\n"+
					"{apiVersion: v1, kind: ConfigMap, metadata: {name: b}, data: {"+data+"}}")}
		}
		result, err := review.Compare(side("user: u, host: h"), side(data), new(review.Masker))
		require.NoError(t, err)
		for _, effect := range result.Effects {
			all = append(all, effect.Message.String())
		}
		return all
	}
	stale := func(names string) []string {
		return []string{"its pods keep the old values of " + names + " until someone restarts them"}
	}
	assert.Empty(t, effects("user: u, host: new", "a/user"))
	assert.Equal(t, stale("ConfigMap a"), effects("user: u, host: new", "a/user", "a/host"))
	assert.Equal(t, stale("ConfigMap a"), effects("user: u", "a/host"))
	assert.Equal(t, stale("ConfigMap a"), effects("user: u, host: h, port: p", "a/port"))
	assert.Equal(t, stale("ConfigMap a, ConfigMap b"), effects("user: v, host: i", "a/user", "b/user", "a/host"))
}
