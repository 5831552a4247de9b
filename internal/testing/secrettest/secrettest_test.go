package secrettest_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/precast-krm/precast/internal/testing/secrettest"
)

func TestLeakFindsEveryForm(t *testing.T) {
	const value = "a \"quoted\" pässword\nof two lines"
	sum := sha256.Sum256([]byte(value))
	leaks := []string{
		"key: |\n  a \"quoted\" pässword\n  of two lines\n",
		fmt.Sprintf("%q", value), fmt.Sprintf("%+q", value), fmt.Sprintf("%x", value), fmt.Sprintf("% X", value),
		fmt.Sprintf("%d", []byte(value)),
		fmt.Sprintf("%x", sum), base64.StdEncoding.EncodeToString(sum[:]),
	}
	for _, before := range []string{"", "x", "xy", "xyz"} {
		encoded := base64.StdEncoding.EncodeToString([]byte(before + value + "after"))
		leaks = append(leaks, encoded, encoded[:20]+"\n    "+encoded[20:])
	}
	for _, leak := range leaks {
		assert.NotEmpty(t, secrettest.Leak(leak, value), leak)
	}
	assert.Empty(t, secrettest.Leak("a password of two lines", value))
}
