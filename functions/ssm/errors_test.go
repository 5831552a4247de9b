package ssm_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/testing/paramstest"
	"github.com/precast-krm/precast/internal/testing/rendertest"
	"github.com/precast-krm/precast/internal/testing/sealtest"
)

// Every test here puts the marker where the failing code could quote it.

func TestErrorsInASecret(t *testing.T) {
	const reference, literal = "stringData: {k: 'ref+awsssm://key', l: " + marker + "}\n",
		"stringData: {l: " + marker + "}\n"
	for _, c := range []struct{ want, input string }{
		{`unknown type "string"; did you mean String?`, annotated("/key", "string", "", literal)},
		{`unknown type "Map"; use one of String, SecureStrin`, annotated("/key", "Map", "", literal)},
		{"unknown annotation; did you mean aws-param-key?", annotated("/key", "String", "aws-ssm/aws-param-kee: x", literal)},
		{
			"this differs from aws-ssm/aws-param-name",
			annotated("/key", "String", "alpha.ssm.cmattoon.com/aws-param-name: /other", literal),
		},
		{"[aws-ssm/aws-param-name]: the name is empty", annotated("", "String", "", literal)},
		{"a name with several levels starts with a slash", annotated("dir/a/host", "String", "", literal)},
		{"a path starts with a slash", annotated("/dir:3", "Directory", "", literal)},
		{"[iam.amazonaws.com/role]: the role is not", annotated("/key", "String", "iam.amazonaws.com/role: reader", literal)},
		{
			`unknown value "full"; use "basename" or "path" or "env"`,
			annotated("/dir", "Directory", "precast.dev/directory-keys: full", literal),
		},
		{
			`unknown value "yes"; use "true" or "false"`,
			annotated("/key", "String", `sealedsecrets.bitnami.com/cluster-wide: "yes"`, literal),
		},
		{
			"set disableNameSuffixHash: true",
			annotated("/key", "String", "internal.config.kubernetes.io/needsHashSuffix: enabled", literal),
		},
		{
			"the Secret's annotations yield this key too",
			annotated("/key", "String", "", "stringData: {String: 'ref+awsssm://key'}"),
		},
		{"stringData[k]: bad reference: an option is unknown", referring("ref+awsssm://key?" + marker)},
		{"bad reference: the name has a character", referring("postgres://ref+awsssm://key@" + marker)},
		{"bad reference: the version is not", referring("ref+awsssm://key?version=" + marker)},
		{"bad reference: the option mode has an unknown", referring("ref+awsssm://key?mode=" + marker)},
		{"bad reference: a % is not followed", referring("ref+awsssm://key%" + marker)},
		{"another of vals' backends", referring("ref+awsssm://key ref+echo://" + marker)},
		{"data[d]: this is neither base64 nor", secretYAML("name: s", reference+"data: {d: "+marker+"}")},
		{"data[e]: this is neither base64 nor", secretYAML("name: s", "data: {e: 'ref+awsssm://key "+marker+"'}")},
		{"data[a b]: this cannot be a Secret's key", secretYAML("name: s", reference+"data: {a b: "+encoded(marker)+"}")},
		{"data[d]: must be a string", secretYAML("name: s", reference+"data: {d: ["+marker+"]}")},
		{`did you mean "immutable"?`, secretYAML("name: s", reference+"imutable: "+marker)},
		{`"S" cannot name a Secret`, secretYAML("name: S", reference)},
		{`"a/b" cannot name a namespace`, secretYAML("name: s, namespace: a/b", reference)},
		{`unknown version "v2"`, strings.Replace(secretYAML("name: s", reference), "v1", "v2", 1)},
		{"needs the entry tls.crt", secretYAML("name: s", reference+"type: kubernetes.io/tls")},
		{
			"needs the entry tls.key",
			secretYAML("name: s", "stringData: {tls.crt: 'ref+awsssm://key'}\ntype: kubernetes.io/tls"),
		},
		{"needs the entry username or password", secretYAML("name: s", reference+"type: kubernetes.io/basic-auth")},
		{"needs a value in the entry ssh-privatekey", secretYAML("name: s", reference+"type: kubernetes.io/ssh-auth")},
		{"needs a JSON object in the entry .dockercfg", secretYAML("name: s", reference+"type: kubernetes.io/dockercfg")},
		{
			"needs the annotation kubernetes.io/service-account",
			secretYAML("name: s", reference+"type: kubernetes.io/service-account-token"),
		},
		{
			"needs a JSON object in the entry .dockerconfigjson",
			secretYAML("name: s", "stringData: {.dockerconfigjson: 'ref+awsssm://key'}\ntype: kubernetes.io/dockerconfigjson"),
		},
	} {
		t.Run(c.want, func(t *testing.T) { assertOnlyError(t, renderOn(t, c.input, shop), c.want) })
	}
}

func TestTypedSecretsThatAreComplete(t *testing.T) {
	for kind, body := range map[string]string{
		"tls":              "tls.crt: 'ref+awsssm://key', tls.key: ''",
		"basic-auth":       "password: 'ref+awsssm://key'",
		"ssh-auth":         "ssh-privatekey: 'ref+awsssm://key'",
		"dockerconfigjson": `.dockerconfigjson: '{"auths": {"r": {"password": "ref+awsssm://key"}}}'`,
	} {
		result := requireClean(t,
			renderOn(t, secretYAML("name: s", "type: kubernetes.io/"+kind+"\nstringData: {"+body+"}"), shop))
		assert.EqualValues(t, "kubernetes.io/"+kind, unseal(t, result, "s").Type)
	}
}

func TestTheSizeLimitIsTheAPIServers(t *testing.T) {
	half := store{"/half": strings.Repeat("x", 1<<19)}
	assertOnlyNote(t, renderOn(t, referring("ref+awsssm://half+ref+awsssm://half+"), half), "more than 256 KiB")
	assertOnlyError(t, renderOn(t, referring("ref+awsssm://half+ref+awsssm://half+x"), half), "more than 1 MiB")
}

// valueErrors arise only once a value is at hand.
var valueErrors = []struct {
	want, input string
	parameters  store
}{
	{
		"item 2 of /p does not start with a valid key", annotated("/p", "StringList", "", ""),
		store{"/p": "a=1," + marker + " =2"},
	},
	{"item 1 of /p does not start with a valid key", annotated("/p", "StringList", "", ""), store{"/p": "=" + marker}},
	{"item 2 of /p has no value", annotated("/p", "StringList", "", ""), store{"/p": "password=a," + marker}},
	{"item 1 of /p has no value", annotated("/p", "StringList", "", ""), store{"/p": marker + "=="}},
	{
		"/p/a/k and /p/b/k both give the key k; rename one, or set", annotated("/p", "Directory", "", ""),
		store{"/p/a/k": marker, "/p/b/k": marker},
	},
	{
		"both give the key a_k; rename one\n", annotated("/p", "Directory", "precast.dev/directory-keys: path", ""),
		store{"/p/a/k": marker, "/p/a_k": marker},
	},
	{"/p/..k gives a key that", annotated("/p", "Directory", "", ""), store{"/p/..k": marker}},
	{"lies under /p", annotated("/p", "Directory", "", ""), store{"/p": marker}},
	{"stringData[k]: parameter /gone ", referring("ref+awsssm://p ref+awsssm://gone"), store{"/p": marker}},
	{"is not base64", referring("ref+awsssm://p?decode=base64"), store{"/p": marker}},
	{"not a JSON or YAML mapping", referring("ref+awsssm://p?mode=singleparam#/a"), store{"/p": marker}},
	{"not a JSON or YAML mapping", referring("ref+awsssm://p?mode=singleparam#/a"), store{"/p": "a: *" + marker}},
	{"not valid JSON", referring("ref+awsssm://p?mode=singleparam#/a"), store{"/p": `{"a": "` + marker}},
	{"lacks the field", referring("ref+awsssm://p?mode=singleparam#/a"), store{"/p": marker + ": " + marker}},
	{"holds a list", referring("ref+awsssm://p?mode=singleparam#/a"), store{"/p": "a: [" + marker + "]"}},
	{"a YAML tag", referring("ref+awsssm://p?mode=singleparam#/a"), store{"/p": "a: !" + marker + " b"}},
	{"more than 1 MiB", referring(strings.Repeat("ref+awsssm://p+", 200)), store{"/p": strings.Repeat(marker, 300)}},
	{"needs a JSON object", secretYAML("name: s",
		"stringData: {.dockercfg: 'ref+awsssm://p'}\ntype: kubernetes.io/dockercfg"), store{"/p": marker}},
	{
		"spec.sealing.seed: the seed is shorter than 32 bytes", referring("ref+awsssm://p"),
		store{"/p": marker, seedName: marker},
	},
}

func TestErrorsInAValue(t *testing.T) {
	for _, c := range valueErrors {
		t.Run(c.want, func(t *testing.T) {
			serve(t, c.parameters)
			for _, result := range []rendertest.Result{
				renderOn(t, c.input, c.parameters),
				renderWith(t, render.Options{}, c.input, sealing),
			} {
				assertOnlyError(t, result, c.want)
				for _, value := range c.parameters {
					assertNoLeak(t, result.Messages, value)
				}
			}
		})
	}
}

func TestErrorsInTheParametersFile(t *testing.T) {
	for _, text := range []string{
		"%s", "- %s", "%s: x", "- {Name: '%s!', Value: x}", "- {Name: /key, Value: x, Type: %s}",
		"- {Name: /key, Value: x, Version: %s}",
		"- {Name: /key, Value: x, ARN: 'arn:%s'}", "- {Name: /key, Value: x,%s}", "- {Name: /key, Value: [%s]}",
		"- {Name: /key, Value: *%s}",
		"- {Name: /key, Value: !%s x}", "- {Name: /key, Value: !%s!x y}", "- {Name: /key, Value: '%s}",
		"- {%[1]s: x, %[1]s: y}", "- {<<: %s}",
		"- Name: /key\n  Value: %s: x", "- Name: /key\n\tValue: %s", "- Name: /key\n  Value: \"\\%s\"",
		"- Name: /key\n  Value: %s\xff", "%%%s\n---\n[]",
		`[{"Name": "/key", "Value": "%s"`, "- {Name: /key, Type: SecureString, Value: AQICAH%s}",
		"[{Name: /key, Value: x}, {Name: /key, Value: %s}]",
	} {
		file := rendertest.File{Path: "parameters.json", Text: fmt.Sprintf(text, marker)}
		result := renderWith(t, render.Options{}, referring("ref+awsssm://key"), fromFile, file)
		assert.True(t, result.Failed, text)
		assert.Contains(t, result.Messages, "parameters.json", text)
	}
}

func TestAServerThatPutsAValueWhereItDoesNotBelong(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
	}{
		{200, `{"Parameters": [{"Name": "/key", "Value": "%s"`},
		{200, `{"Parameters": [{"Name": "/key", "Value": "x", "Version": "%s"}]}`},
		{200, `{"Parameters": [{"Name": "%s!", "Value": "x"}]}`},
		{200, `{"Parameters": "%s"}`},
		{400, `{"__type": "AccessDeniedException", "message": "%s"}`},
		{400, `{"__type": "ValidationException", "message": "%s"}`},
		{400, `{"__type": "InvalidKeyId", "message": "%s"}`},
		{400, `{"__type": "%s"}`},
		{403, `<html>%s</html>`},
	} {
		t.Run(c.body, func(t *testing.T) {
			paramstest.Start(t).Intercept = func(w http.ResponseWriter, _ *http.Request) bool {
				w.WriteHeader(c.status)
				fmt.Fprintf(w, c.body, marker)
				return true
			}
			assert.True(t, renderWith(t, render.Options{}, referring("ref+awsssm://key"), sealing).Failed)
		})
	}
}

func TestErrorsInTheSettings(t *testing.T) {
	replace := func(old, replacement string) string { return strings.Replace(fromFile, old, replacement, 1) }
	for _, c := range []struct{ want, spec string }{
		{`spec.sealing.scope: unknown scope "wide"`, replace("sealing:", "sealing:\n  scope: wide")},
		{"spec.sealing.seed: this names the parameter", replace(seedName, marker+"+"+marker+"==")},
		{"spec.sealing.seed: parameter /gone is not in", replace(seedName, "/gone")},
		{"error: sealing needs a certificate", replace("certificateFile: cert.pem", "")},
		{"gone.pem cannot be read: no such file or directory", replace("cert.pem", "gone.pem")},
		{"certificateFile: this holds no PEM certificate", replace("cert.pem", "parameters.json")},
		{
			"certificate: this holds a private key",
			replace("certificateFile: cert.pem", fmt.Sprintf("certificate: %q", sealtest.Shared().PrivateKey())),
		},
		{"gone.json: error: cannot be read", replace("parameters.json", "gone.json")},
		{"sealing in the scope strict needs a namespace", replace("namespace: web", "")},
		{"spec.ssm.region: the region is not", fromFile + "  region: Ireland"},
		{`spec.ssm.timeout: "45" is not a length of time`, fromFile + `  timeout: "45"`},
		{`"a b" is not a label selector`, fromFile + "  labelSelector: a b"},
	} {
		t.Run(c.want, func(t *testing.T) {
			assertOnlyError(t, renderWith(t, render.Options{}, referring("ref+awsssm://key"), c.spec, shop.file()), c.want)
		})
	}
}
