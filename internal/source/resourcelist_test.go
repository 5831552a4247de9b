package source

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/krm"
)

const head = "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\n"

func rewritten(t *testing.T, input string, findings func([]*krm.Object) []krm.Finding) string {
	t.Helper()
	list, err := ReadResourceList(strings.NewReader(input))
	require.NoError(t, err)
	var output strings.Builder
	require.NoError(t, WriteResourceList(&output, list.Items, findings(list.Items)))
	return output.String()
}

func none([]*krm.Object) []krm.Finding { return nil }

func TestItemsComeBackAsTheyWereSent(t *testing.T) {
	for _, items := range []string{"items: []\n", "items:\n- kind: A # why\n  a: &a [1]\n  b: *a\n- kind: B\n"} {
		assert.Equal(t, head+items, rewritten(t, head+items, none))
	}
}

func TestAnAliasIntoAnotherItemIsWrittenOut(t *testing.T) {
	assert.Equal(t, head+"items:\n- a: &a [1]\n- b: [1]\n", rewritten(t, head+"items:\n- a: &a [1]\n- b: *a\n", none))
}

func TestAnEmptyConfigIsNone(t *testing.T) {
	list, err := ReadResourceList(strings.NewReader(head + "functionConfig: {}\n"))
	require.NoError(t, err)
	assert.Nil(t, list.Config)
}

func TestOtherInputIsRefused(t *testing.T) {
	for input, want := range map[string]string{
		"":                    "a function reads one ResourceList",
		"kind: ConfigMap":     "a function reads one ResourceList",
		head + "---\n" + head: "a function reads one ResourceList",
		head + "items: {}":    "line 3: the ResourceList's items must be a list",
		head + "items: [":     "not valid YAML",
	} {
		_, err := ReadResourceList(strings.NewReader(input))
		assert.ErrorContains(t, err, want)
	}
}

func TestANoteIsAResultOfSeverityInfo(t *testing.T) {
	const items = `items:
- apiVersion: v1
  kind: Pod
  metadata:
    name: a
    annotations: {internal.config.kubernetes.io/path: a.yaml, internal.config.kubernetes.io/index: "2"}
`
	assert.Equal(t, head+items+`results:
- field:
    path: spec
  file:
    index: 2
    path: a.yaml
  message: advice
  resourceRef:
    apiVersion: v1
    kind: Pod
    name: a
  severity: info
  tags:
    line: "7"
`, rewritten(t, head+items, func(items []*krm.Object) []krm.Finding {
		return []krm.Finding{{
			Severity: krm.Note, Message: "advice", File: "a.yaml", Line: 7, Object: items[0],
			Field: "spec",
		}}
	}))
}
