package secret_test

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/testing/secrettest"
	"github.com/precast-krm/precast/internal/yamltree"
)

const marker = "correct-horse-battery"

type holder struct {
	Exported   secret.Value
	unexported secret.Value // fmt cannot call this one's methods
}

func TestNothingPrintsAValue(t *testing.T) {
	value := secret.New(marker)
	var out bytes.Buffer
	subjects := []any{value, &value, holder{value, value}, &holder{value, value}, map[string]secret.Value{"k": value}}
	for _, subject := range subjects {
		for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%x", "%X", "%d", "%p", "%w"} {
			fmt.Fprintf(&out, verb, subject)
		}
		slog.New(slog.NewTextHandler(&out, nil)).Info("", "k", subject)
		slog.New(slog.NewJSONHandler(&out, nil)).Info("", "k", subject)
	}
	assert.Contains(t, out.String(), "[secret]")
	assert.Empty(t, secrettest.Leak(out.String(), marker))
}

func TestEveryEncoderFails(t *testing.T) {
	subject := &holder{Exported: secret.New(marker)}
	require.Error(t, json.NewEncoder(io.Discard).Encode(subject))
	require.Error(t, yaml.NewEncoder(io.Discard).Encode(subject))
	require.Error(t, xml.NewEncoder(io.Discard).Encode(subject))
	require.Error(t, gob.NewEncoder(io.Discard).Encode(subject))
	const refusal = "yamltree: a secret value cannot be marshalled"
	require.PanicsWithValue(t, refusal, func() { yamltree.FromStruct(subject) })
}

func TestAValueKeepsItsOwnCopy(t *testing.T) {
	content := []byte("a\x00\xff")
	value := secret.New(content)
	clear(content)
	assert.Equal(t, "a\x00\xff", value.Reveal())
	assert.True(t, value.Equal(secret.New("a\x00\xff")))
	assert.False(t, value.Equal(secret.Value{}))
	assert.Zero(t, secret.Value{}.Len())
}
