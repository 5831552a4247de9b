package source

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/krm"
)

func TestKustomizesErrorsQuoteNoValue(t *testing.T) {
	const (
		head   = "apiVersion: v1\nkind: Secret\n"
		secret = head + "metadata: {name: a}\nstringData: {a: hunter2}\n"
	)
	for _, c := range []struct{ secret, kustomization, want string }{
		{head + "metadata: {annotations: {copy: hunter2}}", "", "missing metadata.name in object (the rest"},
		{head + "metadata: {name: a}\nstringData: {a: {{ hunter2 }}}", "", "invalid map key: (the rest"},
		{head + "metadata: {name: a}\nstringData: {a: !!int hunter2}", "", "cannot decode (the rest"},
		{secret, "patches: [{target: {}, patch: '{kind: Secret, metadata: {name: a}, stringData: hunter2}'}]", "node contents: (the rest"},
		{secret, "patches: [{patch: hunter2}]", "patch from (the rest"},
		{secret, `patchesStrategicMerge: ["kind: Secret\nstringData: {a: hunter2}"]`, "kind: Secret (the rest"},
		{secret, `transformers: ["{stringData: {a: hunter2}}"]`, "resources from '{ (the rest"},
		{secret, "replacements: [{source: {fieldPath: stringData.a, options: {delimiter: x, index: 3}}, targets: [{select: {}}]}]", "out of bounds for value (the rest"},
		{secret, "secretGenerator: [{name: b, literals: [hunter2]}]", "literal sources (the rest"},
		{secret, "secretGenerator: [{name: b, envs: [latin1.env]}]", "[latin1.env]: a line is not UTF-8; save the file as UTF-8"},
	} {
		dir := t.TempDir()
		for name, text := range map[string]string{
			"kustomization.yaml": "resources: [secret.yaml]\n" + c.kustomization,
			"secret.yaml":        c.secret,
			"latin1.env":         "A=hunter2\xe9\n",
		} {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		}
		reader := Reader{Findings: new(krm.Findings)}
		assert.Empty(t, reader.Read(dir))
		if findings := reader.Findings.Sorted(); assert.Len(t, findings, 1, c.want) {
			assert.Contains(t, findings[0].Message, c.want)
			assert.NotContains(t, findings[0].Message, "hunter2")
		}
	}
}
