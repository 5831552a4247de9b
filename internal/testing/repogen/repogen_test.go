package repogen

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheSeedAloneDecidesTheFiles(t *testing.T) {
	for _, shape := range Shapes {
		assert.Equal(t, shape.Generate(1, 10).Files, shape.Generate(1, 10).Files, shape.Name)
		assert.False(t, maps.Equal(shape.Generate(1, 10).Files, shape.Generate(2, 10).Files), shape.Name)
	}
}
