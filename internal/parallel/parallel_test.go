package parallel

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMapKeepsOrder(t *testing.T) {
	var numbers []int
	var want []string
	for i := range 1000 {
		numbers, want = append(numbers, i), append(want, strconv.Itoa(i))
	}
	assert.Equal(t, want, Map(numbers, strconv.Itoa))
}

func TestTryMapReturnsTheFirstItemsError(t *testing.T) {
	_, err := TryMap([]string{"1", "first", "3", "second"}, strconv.Atoi)
	require.ErrorContains(t, err, "first")
}
