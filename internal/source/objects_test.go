package source

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/yamltree"
)

func TestAMissingLastLineEndReadsAsKubectlReadsIt(t *testing.T) {
	const text = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a: |\n    x"
	objects, _ := readText([]byte(text))
	require.Len(t, objects, 1)
	assert.Equal(t, "x\n", yamltree.Text(objects[0].Tree(), "data", "a"))
	assert.Equal(t, text+"\n", string(writeText(t, objects)))
}
