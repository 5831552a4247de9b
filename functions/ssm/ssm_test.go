package ssm_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

var shop = store{
	"/key":        marker,
	"plain":       marker,
	"/encoded":    encoded(marker),
	"/list":       " a=" + marker + " ,, b= 2=3,a=" + marker + "2,StringList=mine",
	"/dir/a/host": marker,
	"/dir/b/host": "second",
	"/recursive":  "ref+awsssm://key",
}

func TestEntries(t *testing.T) {
	for name, c := range map[string]struct {
		input string
		want  map[string]string
	}{
		"inside a longer text": {
			referring("a:ref+awsssm://key+@b ref+awsssm://key\n"),
			map[string]string{"k": "a:" + marker + "@b " + marker + "\n"},
		},
		"a value is only text": {referring("ref+awsssm://recursive"), map[string]string{"k": "ref+awsssm://key"}},
		"encoded in data": {
			secretYAML("name: s", "data: {k: "+encoded("x ref+awsssm://key")+"}"), map[string]string{"k": "x " + marker},
		},
		"wrapped in data": {
			secretYAML("name: s", "data:\n  k: |\n    cmVmK2F3c3\n    NzbTovL2tleQ=="), map[string]string{"k": marker},
		},
		"bare in data": {
			secretYAML("name: s", "data: {k: 'ref+awsssm://encoded?decode=base64'}"), map[string]string{"k": marker},
		},
		"YAML's own base64": {
			secretYAML("name: s",
				"data:\n  k: !!binary |\n    "+encoded(encoded("ref+awsssm://key"))+"\nstringData: {l: !!binary aGk=}"),
			map[string]string{"k": marker, "l": "hi"},
		},
		"stringData beats data": {secretYAML("name: s",
			"stringData: {k: "+marker+"}\ndata: {k: "+encoded("ref+awsssm://gone")+"}"), map[string]string{"k": marker}},
		"empty and null entries": {
			annotated("/key", "String", "", "data: {a: '', b: }"), map[string]string{"String": marker, "a": "", "b": ""},
		},
		"a name without a slash": {annotated(" plain ", "SecureString", "", ""), map[string]string{"SecureString": marker}},
		"a list": {
			annotated("/list", "StringList", "", "stringData: {a: old, c: 'ref+awsssm://key'}"),
			map[string]string{"StringList": shop["/list"], "a": marker + "2", "b": " 2=3", "c": marker},
		},
		"keys by path": {
			annotated("/dir/", "Directory", "precast.dev/directory-keys: path", ""),
			map[string]string{"a_host": marker, "b_host": "second"},
		},
		"references ignored": {
			annotated("/key", "String", `precast.dev/ignore-references: "true"`, "stringData: {k: 'ref+awsssm://'}"),
			map[string]string{"String": marker, "k": "ref+awsssm://"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			result := requireClean(t, renderOn(t, c.input, shop))
			assert.Equal(t, c.want, entries(unseal(t, result, "s")))
			assert.Nil(t, result.Find("Secret", "s"))
		})
	}
}

func TestABareReferenceInDataMustSayThatItIsDecoded(t *testing.T) {
	bare := func(options string) string {
		return secretYAML("name: s", "data: {k: 'ref+awsssm://encoded"+options+"'}")
	}
	assertOnlyError(t, renderOn(t, bare(""), shop), "decode=base64 and no encode, or else move it to stringData")
	result := requireClean(t, renderOn(t, bare("?decode=base64"), shop))
	assert.Equal(t, map[string]string{"k": marker}, entries(unseal(t, result, "s")))
}

func TestOtherSecretsAreLeftAlone(t *testing.T) {
	input := strings.TrimPrefix(
		secretYAML("name: odd, annotations: {iam.amazonaws.com/role: x}",
			"# kept\ndata: {a: 012, b: 'not base64'}\nunknown: field")+
			secretYAML("name: sops", "data: {a: 'ENC[AES256_GCM,data:x]'}\nsops: {version: 3.9.0}")+
			secretYAML(`name: text, annotations: {precast.dev/ignore-references: "true"}`,
				"stringData: {k: 'ref+awsssm://key'}")+
			secretYAML("name: other-team, annotations: {aws-ssm/aws-param-name: /key}", ""), "---\n")
	result := renderWith(t, render.Options{}, input,
		"ssm: {labelSelector: team=shop, parametersFile: absent}\nsealing: {certificateFile: absent}")
	assert.Equal(t, input, requireClean(t, result).Output)
}

func TestTheLabelSelectorGovernsOnlyAnnotations(t *testing.T) {
	const body = "annotations: {aws-ssm/aws-param-name: /key}"
	input := secretYAML("name: in, labels: {team: shop}, "+body, "") + secretYAML("name: out, "+body,
		"stringData: {k: 'ref+awsssm://key'}")
	result := requireClean(t,
		renderWith(t, render.Options{}, input, fromFile+"  labelSelector: team in (shop)", shop.file()))
	assert.Equal(t, map[string]string{"String": marker}, entries(unseal(t, result, "in")))
	assert.Equal(t, map[string]string{"k": marker}, entries(unseal(t, result, "out")))
}

func TestWhatWouldSilentlyStayEmptyIsAWarning(t *testing.T) {
	for want, input := range map[string]string{
		"this has no effect without aws-ssm/aws-param-name": secretYAML(
			"name: s, annotations: {aws-ssm/aws-param-type: String}", ""),
	} {
		result := renderOn(t, input, shop)
		assert.Contains(t, result.Messages, want)
		assert.NotNil(t, result.Find("Secret", "s"))
	}
}

func TestTheTemplateHasOnlyWhatIsTheSecrets(t *testing.T) {
	result := requireClean(t,
		renderOn(t, secretYAML(`name: s, uid: "1", resourceVersion: "2", creationTimestamp: "2026-01-01T00:00:00Z",
  labels: {team: shop, app.kubernetes.io/instance: shop, kustomize.toolkit.fluxcd.io/name: shop},
  annotations: {note: kept, sealedsecrets.bitnami.com/patch: "true", precast.dev/onion-address: x.onion,
    alpha.ssm.cmattoon.com/aws-param-name: /key, aws-ssm/aws-param-key: alias/x, aws-ssm/k8s-secret-name: s,
    aws-iam/role-arn: "arn:aws:iam::123456789012:role/r", argocd.argoproj.io/tracking-id: x,
    kubectl.kubernetes.io/last-applied-configuration:
	`+marker+`, kubecfg.ksonnet.io/last-applied-configuration: `+marker+`,
    kapp.k14s.io/original: `+marker+`}`, "type: example.com/token\nimmutable: true"), shop))
	child := sealed(t, result, "s")
	assert.Equal(t, seal.Template{
		Metadata: seal.Metadata{
			Labels:      map[string]string{"team": "shop"},
			Annotations: map[string]string{"note": "kept", "sealedsecrets.bitnami.com/patch": "true"},
		},
		Type: "example.com/token", Immutable: new(true),
	}, child.Spec.Template)
	assert.Equal(t, "x.onion", child.Annotations["precast.dev/onion-address"])
	assert.Empty(t, child.UID)
}

func TestScopes(t *testing.T) {
	const wide, widest = "sealedsecrets.bitnami.com/namespace-wide: ", "sealedsecrets.bitnami.com/cluster-wide: "
	for _, c := range []struct{ setting, annotations, sealedFor string }{
		{"", "", "web/s"},
		{"namespace-wide", "", "web/*"},
		{"cluster-wide", "", "*/*"},
		{"strict", wide + `"true"`, "web/*"},
		{"cluster-wide", wide + `"true"`, "web/*"},
		{"strict", wide + `"true", ` + widest + `"true"`, "*/*"},
		{"cluster-wide", widest + `"false"`, "web/s"},
		{"namespace-wide", widest + `"false"`, "web/*"},
	} {
		spec := strings.Replace(fromFile, "sealing:\n", "sealing:\n  scope: "+c.setting+"\n", 1)
		result := requireClean(t,
			renderWith(t, render.Options{}, annotated("/key", "String", c.annotations, ""), spec, shop.file()))
		child := sealed(t, result, "s")
		assert.Equal(t, c.sealedFor, child.Annotations["precast.dev/sealed-for"], "%+v", c)
		assert.Equal(t, child.Scope(), seal.ScopeOf(child.Spec.Template.Metadata.Annotations, seal.Strict), "%+v", c)
		assert.Equal(t, marker, entries(unseal(t, result, "s"))["String"])
	}
}

func TestOneChangedParameterChangesOneLine(t *testing.T) {
	input := secretYAML("name: one", "stringData: {a: 'ref+awsssm://dir/a', b: 'ref+awsssm://b', c: literal}") +
		secretYAML("name: two", "stringData: {b: 'ref+awsssm://b'}")
	before := requireClean(t, renderOn(t, input, store{"/dir/a": marker, "/b": marker}))
	after := requireClean(t, renderOn(t, input, store{"/dir/a": marker + "2", "/b": marker}))
	was, is := sealed(t, before, "one").Spec.EncryptedData, sealed(t, after, "one").Spec.EncryptedData
	assert.NotEqual(t, was["a"], is["a"])
	assert.Equal(t, after.Output, strings.Replace(before.Output, was["a"], is["a"], 1))
	assert.NotEqual(t, is["b"], sealed(t, after, "two").Spec.EncryptedData["b"], "equal values must not show")
}

func TestWithoutASeed(t *testing.T) {
	spec := strings.Replace(fromFile, "  seed: "+seedName+"\n", "", 1)
	result := renderWith(t, render.Options{}, referring("ref+awsssm://key"), spec, shop.file())
	assert.Contains(t, result.Messages, "warning: without a seed the ciphertext differs in every run")
	assert.Equal(t, marker, entries(unseal(t, result, "s"))["k"])
	assertOnlyError(t, renderWith(t, render.Options{RequireSeed: true}, referring("ref+awsssm://key"), spec,
		shop.file()), "name that parameter in sealing.seed")
}

func TestCertificateForms(t *testing.T) {
	text := certificate().Text
	wide := "\xff\xfe" + strings.Join(strings.Split(strings.ReplaceAll(text, "\n", "\r\n"), ""), "\x00") + "\x00"
	want := renderOn(t, referring("ref+awsssm://key"), shop).Output
	require.NotEmpty(t, want)
	assert.Equal(t, want, renderWith(t, render.Options{}, referring("ref+awsssm://key"), fromFile, shop.file(),
		rendertest.File{Path: "cert.pem", Text: wide}).Output)
	inline := strings.Replace(fromFile, "certificateFile: cert.pem", fmt.Sprintf("certificate: %q", text), 1)
	assert.Equal(t, want, renderWith(t, render.Options{}, referring("ref+awsssm://key"), inline, shop.file()).Output)
}

func TestADiffShowsReferencesAndNeedsNothing(t *testing.T) {
	var masked []string
	options := render.Options{Mode: krm.Describe, Mask: func(of krm.Unknown, text string) string {
		if of != krm.UnknownLiteral {
			return ""
		}
		masked = append(masked, text)
		return fmt.Sprintf("(%d)", len(masked))
	}}
	const role = "arn:aws:iam::123456789012:role/r"
	input := annotated("/list:3", "StringList", "",
		"stringData: {z: '"+marker+":ref+awsssm://key?version=2+@db'}\ndata: {a: "+encoded("last")+"}") +
		secretYAML("name: dir, annotations: {aws-ssm/aws-param-name: /dir, aws-ssm/aws-param-type: Directory, "+
			"aws-iam/role-arn: '"+role+"'}",
			"stringData: {k: 'ref+awsssm://key'}")
	result := requireClean(t,
		renderWith(t, options, input, "namespace: web\nsealing: {certificateFile: absent}\nssm: {parametersFile: absent}"))
	assert.Equal(t, []string{marker + ":", "@db", "last"}, masked)
	assert.Equal(t, map[string]string{
		"z": "(1)ref+awsssm://key?version=2+(2)", "a": "(3)",
		"StringList": "ref+awsssm://list:3 (and an entry for each item)",
	}, sealed(t, result, "s").Spec.EncryptedData)
	assert.Equal(t, map[string]string{
		"*": "ref+awsssm://dir (an entry for each parameter below) (as " + role + ")",
		"k": "ref+awsssm://key (as " + role + ")",
	}, sealed(t, result, "dir").Spec.EncryptedData)

	// No other program gets a placeholder.
	described := requireClean(t, renderWith(t, render.Options{Mode: krm.Describe}, input, "namespace: web"))
	assert.Equal(t, map[string]string{"k": ""}, sealed(t, described, "dir").Spec.EncryptedData)
	assert.Equal(t, map[string]string{"z": "", "a": "", "StringList": ""}, sealed(t, described, "s").Spec.EncryptedData)

	assertOnlyError(t, renderWith(t, options, referring("ref+awsssm://key?x"), "namespace: web"), "an option is unknown")
}

func TestStrayReferences(t *testing.T) {
	object := func(apiVersion, kind, annotations, rest string) string {
		return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: o, annotations: {%s}}\n%s\n", apiVersion, kind,
			annotations, rest)
	}
	const reference = "'ref+awsssm://key'"
	for path, input := range map[string]string{
		"data.url":                  object("v1", "ConfigMap", "", "data: {url: 'https://ref+awsssm://key?typo+@db'}"),
		"spec.env[0].value":         object("v1", "Pod", "", "spec: {env: [{value: secretref+awsssm:///key}]}"),
		"metadata.annotations.note": object("v1", "Secret", "note: "+reference, ""),
		"stringdata.k":              object("v1", "Secret", "", "stringdata: {k: "+reference+"}"),
		"stringData.k":              object("example.com/v1", "Secret", "", "stringData: {k: "+reference+"}"),
		"stringData.db.password":    object("v1", "Secret", "", "stringData: {db: {password: "+reference+"}}"),
	} {
		assertOnlyError(t, renderOn(t, input, shop), ": "+path+": a reference works only in a Secret's data or stringData")
	}
	for _, input := range []string{
		object("v1", "ConfigMap", "",
			`data: {doc: "Start with ref+awsssm:// or ref+awsssm://<name>", rule: "v.contains('ref+awsssm://')"}`),
		object("v1", "ConfigMap", `precast.dev/ignore-references: "true"`, "data: {k: "+reference+"}"),
		object("v1", "ConfigMap", `config.kubernetes.io/local-config: "true"`, "data: {k: "+reference+"}"),
		object("v1", "ConfigMap", "kubectl.kubernetes.io/last-applied-configuration: "+reference, "# was "+reference),
		object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "description: as in ref+awsssm://app/key"),
		object("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy", "", "message: as in ref+awsssm://app/key"),
	} {
		assert.Empty(t, renderOn(t, input, shop).Messages, input)
	}
}

func TestASealedSecretThatWasMovedOutOfItsScope(t *testing.T) {
	const (
		wide    = `sealedsecrets.bitnami.com/namespace-wide: "true"`
		widest  = `sealedsecrets.bitnami.com/cluster-wide: "true"`
		renamed = "\n  name: x-s\n"
		moved   = "\n  namespace: other\n"
	)
	for _, c := range []struct{ annotation, change, want string }{
		{"", renamed, "sealed for web/s and would be opened as web/x-s"},
		{"", moved, "sealed for web/s and would be opened as other/s"},
		{"", "\n  annotations:\n    " + widest + "\n", "sealed for web/s and would be opened as */*"},
		{wide, renamed, ""},
		{wide, moved, "sealed for web/* and would be opened as other/*"},
		{widest, moved, ""},
	} {
		output := requireClean(t, renderOn(t, annotated("/key", "String", c.annotation, ""), shop)).Output
		original := map[string]string{
			"name": "\n  name: s\n", "namespace": "\n  namespace: web\n",
			"annotations": "\n  annotations:\n",
		}
		field, _, _ := strings.Cut(strings.TrimSpace(c.change), ":")
		changed := strings.Replace(output, original[field], c.change, 1)
		require.NotEqual(t, output, changed)
		if result := renderOn(t, changed, shop); c.want == "" {
			requireClean(t, result)
		} else {
			assertOnlyError(t, result, c.want)
		}
	}
}

func TestARenamedSealedSecretIsSealedAnewIfItsSourceCameAlong(t *testing.T) {
	source := annotated("/key", "String", "", "")
	both := source + "---\n" + renderOn(t, source, shop).Output
	result := requireClean(t,
		renderOn(t, strings.NewReplacer("name: s,", "name: x-s,", "name: s\n", "name: x-s\n").Replace(both), shop))
	assert.Len(t, result.Objects, 1)
	assert.Equal(t, marker, entries(unseal(t, result, "x-s"))["String"])
}

func TestAPatchMaySetTheTemplatesData(t *testing.T) {
	const patch = `patches:
- target: {kind: SealedSecret}
  patch: 'spec: {template: {data: {url: "postgres://app:{{ .k }}@db/app"}}}'`
	result := renderWith(t, render.Options{}, referring("ref+awsssm://key"), fromFile+patch, shop.file())
	assert.Equal(t, "postgres://app:"+marker+"@db/app", entries(unseal(t, requireClean(t, result), "s"))["url"])
}
