package kustomize

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	settings "github.com/precast-krm/precast/api/settings/v1alpha1"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/repo"
)

func TestKustomizesErrorsQuoteNoValue(t *testing.T) {
	const (
		head   = "apiVersion: v1\nkind: Secret\n"
		secret = head + "metadata: {name: a}\nstringData: {a: hunter2}\n"
	)
	for _, c := range []struct{ secret, kustomization, want string }{
		{head + "metadata: {annotations: {copy: hunter2}}", "", "missing metadata.name"},
		{head + "metadata: {name: a}\nstringData: {a: {{ hunter2 }}}", "", "invalid map key"},
		{head + "metadata: {name: a}\nstringData: {a: !!int hunter2}", "", "cannot decode"},
		{secret + "---\n" + secret, "", "already registered id: Secret.v1.[noGrp]/a.[noNs]"},
		{secret, "patches: [{target: {}, patch: '{kind: Secret, metadata: {name: a}, stringData: hunter2}'}]", "wrong node"},
		{secret, "patches: [{patch: hunter2}]", "unable to parse SM or JSON patch"},
		{secret, "patches: [{patch: 'a: hunter2', path: secret.yaml}]", "patch and path can't be set at the same time"},
		{secret, "patches: [{patch: '{kind: Secret, metadata: {name: b}, a: hunter2}'}]", "Secret.[noVer].[noGrp]/b"},
		{secret, "patches: [{target: {}, patch: '- {op: add, path: /a/b, value: hunter2}'}]", "doc is missing path"},
		{secret, `patchesStrategicMerge: ["kind: Secret\nstringData: {a: hunter2}"]`, "run `kustomize build`"},
		{secret, `transformers: ["{stringData: {a: hunter2}}"]`, "run `kustomize build`"},
		{secret, "replacements: [{source: {fieldPath: stringData.a, options: {delimiter: x, index: 3}}, " +
			"targets: [{select: {}}]}]", "options.index 3 is out of bounds"},
		{secret, "secretGenerator: [{name: b, literals: [hunter2]}]", "invalid literal source"},
		{secret, "secretGenerator: [{name: b, envs: [latin1.env]}]", "[latin1.env]: has invalid utf8 bytes"},
		{secret, "secretGenerator: [{name: b, files: [absent.txt]}]", "absent.txt: no such file or directory"},
		{secret, "bases: [absent]", "absent: no such file or directory"},
		{secret, "bases: [my café@1]", "accumulating resources from 'my café@1'"},
		{secret, "secretGenerator: [{name: b, literals: ['hunter2: permission denied']}]", "invalid literal source"},
		{secret, "secretGenerator: [{name: b, behavior: merge, literals: [a=hunter2]}]", `"b", Namespace:"": does not exist`},
		{secret, "patches: [{target: {}, patch: '- {op: replace, path: /a/b, value: hunter2}'}]", "missing path: /a/b"},
		{secret, "patches: [{target: {}, patch: '- {op: remove, path: /a}'}]", "'/a': Unable to remove nonexistent key"},
		{secret, "patches: [{target: {name: '*'}, path: secret.yaml}]", "patch target: error parsing regexp"},
		{secret, "replicas: [{name: web, count: 1}]", "resource with name web does not match"},
		{secret + "stringData: {b: hunter2}", "", `mapping key "stringData" already defined`},
		{secret, "namePrefx: hunter2", `unknown field "namePrefx"`},
	} {
		dir := t.TempDir()
		for name, text := range map[string]string{
			"kustomization.yaml": "resources: [secret.yaml]\n" + c.kustomization,
			"secret.yaml":        c.secret,
			"latin1.env":         "A=hunter2\xe9\n",
		} {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		}
		reader := krm.Reader{Findings: new(krm.Findings)}
		assert.Empty(t, Build(dir, repo.Of(dir, ""), settings.Kustomize{}, nil, &reader))
		findings := slices.DeleteFunc(reader.Findings.Sorted(), func(f krm.Finding) bool { return f.Severity == krm.Note })
		if assert.Len(t, findings, 1, c.want) {
			assert.Contains(t, findings[0].Message, c.want)
			assert.NotContains(t, findings[0].Message, "hunter2")
		}
	}
}
