package config

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/krm"
)

func loadConfigMap(t *testing.T, data string) (cfg *Config, messages string) {
	t.Helper()
	reader := krm.Reader{Findings: new(krm.Findings)}
	objects := reader.Parse([]byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: fn}, data: "+data+"}"), "fn.yaml",
		krm.RefuseOther)
	require.Len(t, objects, 1)
	cfg = Load(FromFunctionConfig(objects[0], reader.Findings), Flags{}, Host{}, reader.Findings)
	return cfg, fmt.Sprint(reader.Findings.Sorted())
}

func TestAConfigMapsDottedKeysAreSettings(t *testing.T) {
	cfg, messages := loadConfigMap(t,
		`{strict: "true", namespace: "123", ssm.allow: "[/a/]", egress.nodeSelector.a.b/c: d}`)
	assert.Equal(t, "[]", messages)
	assert.True(t, cfg.Strict)
	assert.Equal(t, "123", cfg.Namespace)
	assert.Equal(t, []string{"/a/"}, cfg.SSM.Allow)
	assert.Equal(t, map[string]string{"a.b/c": "d"}, cfg.Egress.NodeSelector)
}

func TestAConfigMapsBadValueNamesItsKey(t *testing.T) {
	for data, want := range map[string]string{
		`{ssm.allow: "[/a/"}`: "data[ssm.allow]: not valid YAML",
		`{strict: ""}`:        "data[strict]: must hold one YAML value",
	} {
		_, messages := loadConfigMap(t, data)
		assert.Contains(t, messages, want)
	}
}
