package kptfn_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kptdev/krm-functions-sdk/go/fn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/precast-krm/precast/kptfn"
)

const gateway = `apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata:
  name: payments # billed by the call
  labels: &team
    team: shop
  annotations: *team
spec:
  dnsName: api.payments.example
  ports:
  - port: 443
`

// TestGolden holds the processor to the cases that `precast render` is held to.
func TestGolden(t *testing.T) {
	inputs, err := filepath.Glob("../testdata/*/*/input.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, inputs)
	for _, input := range inputs {
		dir := filepath.Dir(input)
		t.Run(strings.TrimPrefix(dir, "../testdata/"), func(t *testing.T) {
			t.Chdir(dir)
			list := &fn.ResourceList{Items: readObjects(t, "input.yaml")}
			if settings := readObjects(t, "precast.yaml"); len(settings) > 0 {
				list.FunctionConfig = settings[0]
			}
			before := list.Items.String()

			ok, err := kptfn.New(t.Context()).Process(list)
			require.NoError(t, err)

			assertFindings(t, readIfPresent(t, "findings.txt"), list.Results)
			expected := readObjects(t, "expected.yaml")
			require.Equal(t, len(expected) > 0, ok)
			if ok {
				assertSameObjects(t, expected, list.Items.WhereNot(fn.IsLocalConfig))
			} else {
				assert.Equal(t, before, list.Items.String())
			}
		})
	}
}

// assertFindings compares all but lines, which only a host can supply, and
// folders, which depend on the working directory.
func assertFindings(t *testing.T, expected string, results fn.Results) {
	t.Helper()
	positions := regexp.MustCompile(` \(see [^)]*\)|(\.\./)+([\w-]+/)*`)
	expected = positions.ReplaceAllString(expected, "")
	assert.Len(t, results, strings.Count(expected, ": error: ")+strings.Count(expected, ": warning: "))
	for _, result := range results {
		message := positions.ReplaceAllString(result.Message, "")
		if result.Field != nil {
			message = result.Field.Path + ": " + message
		}
		assert.Contains(t, expected, message)
	}
}

// assertSameObjects allows for one difference: only `precast render` writes the
// default namespace into a parent.
func assertSameObjects(t *testing.T, expected, actual fn.KubeObjects) {
	t.Helper()
	require.Len(t, actual, len(expected))
	for i, want := range expected {
		if actual[i].GetKind() == "OnionService" && !actual[i].HasNamespace() && want.HasNamespace() {
			require.NoError(t, actual[i].SetNamespace(want.GetNamespace()))
		}
		assert.JSONEq(t, asJSON(t, want), asJSON(t, actual[i]))
	}
}

func TestSourcesKeepTheirOrderCommentsAndAnchors(t *testing.T) {
	list := &fn.ResourceList{Items: parse(t, "{apiVersion: v1, kind: Service, metadata: {name: z}}\n---\n"+gateway)}

	ok, err := kptfn.New(t.Context()).Process(list)

	require.NoError(t, err)
	require.True(t, ok, list.Results.String())
	assert.Equal(t, "z", list.Items[0].GetName())
	assert.Equal(t, gateway, list.Items[1].String())
	assert.Equal(t, "shop", list.Items[2].GetAnnotation("team"))
}

func TestOnlyTheNamedFunctionsRun(t *testing.T) {
	list := &fn.ResourceList{Items: parse(t, gateway), Results: fn.Results{{Message: "earlier"}}}

	ok, err := kptfn.New(t.Context(), "onion").Process(list)

	require.NoError(t, err)
	assert.True(t, ok)
	assert.Len(t, list.Items, 1)
	assert.Equal(t, fn.Results{{Message: "earlier"}}, list.Results)
}

func TestAnUnknownNameIsAnError(t *testing.T) {
	_, err := kptfn.New(t.Context(), "tor").Process(new(fn.ResourceList))
	require.ErrorContains(t, err, `precast has no function "tor"; use onion, egress`)
}

func TestTheProgramsDoNotLinkTheSDK(t *testing.T) {
	linksSDK := func(pattern string) bool {
		packages, err := exec.Command("go", "list", "-deps", pattern).Output()
		require.NoError(t, err)
		return slices.ContainsFunc(strings.Fields(string(packages)), func(path string) bool {
			return strings.HasPrefix(path, "github.com/kptdev/")
		})
	}
	require.True(t, linksSDK("."), "the check does not recognise the SDK")
	assert.False(t, linksSDK("../cmd/..."))
}

func parse(t *testing.T, text string) fn.KubeObjects {
	t.Helper()
	objects, err := fn.ParseKubeObjects([]byte(text))
	require.NoError(t, err)
	return objects
}

func readObjects(t *testing.T, path string) fn.KubeObjects {
	t.Helper()
	return parse(t, readIfPresent(t, path))
}

func readIfPresent(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		require.NoError(t, err)
	}
	return string(text)
}

func asJSON(t *testing.T, o fmt.Stringer) string {
	t.Helper()
	text, err := yaml.YAMLToJSON([]byte(o.String()))
	require.NoError(t, err)
	return string(text)
}
