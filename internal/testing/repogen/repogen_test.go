package repogen

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheSeedAloneDecidesTheFiles(t *testing.T) {
	for _, shape := range Shapes {
		first := shape.Generate(1, 10).Files
		assert.Equal(t, first, shape.Generate(1, 10).Files, shape.Name)
		assert.False(t, maps.Equal(first, shape.Generate(2, 10).Files), shape.Name)
	}
}
