package ssm_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/testing/paramstest"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

func TestSecretsManagerAndTheFileGiveTheSameBytes(t *testing.T) {
	const text, binary = `{"user": "shop", "password": "` + marker + `"}`, "\xff" + marker
	server := serve(t, nil)
	server.PutSecret("shop/db", text)
	server.PutSecret("keystore", binary)
	input := secretYAML("name: s", `stringData:
  user: ref+awssecrets://shop/db#/user
  password: ref+awssecrets://shop/db#/password
  keystore: ref+awssecrets://keystore`)
	result := requireClean(t, renderWith(t, render.Options{}, input, sealing))
	assert.Equal(t, map[string]string{"user": "shop", "password": marker, "keystore": binary},
		entries(unseal(t, result, "s")))
	assert.Len(t, server.Calls("GetSecretValue"), 2)

	items, _ := json.Marshal([]map[string]any{
		{"Name": seedName, "Value": seed},
		{"Name": "shop/db", "SecretString": text},
		{"Name": "keystore", "SecretBinary": []byte(binary)},
	})
	file := rendertest.File{Path: "parameters.json", Text: string(items)}
	assert.Equal(t, result.Output, renderWith(t, render.Options{}, input, fromFile, file).Output)
}

func TestLimitsAllowNoSecretUntilTheyListSome(t *testing.T) {
	server := share(t, `{parameters: ["/apps/{namespace}/"]}`)
	for _, name := range []string{"apps/web/key", "/apps/web/key"} {
		assertOnlyError(t, renderWith(t, render.Options{}, referring("ref+awssecrets://"+name), ""),
			"limits.secrets is empty")
	}
	assert.Empty(t, server.Calls())
}

func TestAStarAllowsEverySecret(t *testing.T) {
	share(t, `{secrets: ["*"]}`).PutSecret("any/key", marker)
	result := renderWith(t, render.Options{}, referring("ref+awssecrets://any/key"), "")
	assert.Equal(t, marker, entries(unseal(t, requireClean(t, result), "s"))["k"])
	assertOnlyError(t, renderWith(t, render.Options{}, referring("ref+awsssm://any/key"), ""),
		"limits.parameters is empty")
}

func TestLimitsAreCheckedOnTheNameThatIsSent(t *testing.T) {
	server := share(t, `{parameters: ["/apps/{namespace}/"], secrets: ["apps/{namespace}/"]}`)
	server.PutSecret("apps/web/key", marker)
	const spec = "variables: {own: web, other: pay, role: '" + roleARN + "admin'}"
	for text, want := range map[string]string{
		"ref+awsssm://apps/{other}/key":               "does not allow /apps/pay/key",
		"ref+awsssm://apps/web/key?role_arn={role}":   "do not allow the role",
		"ref+awssecrets://apps/{other}/key":           "does not allow apps/pay/key; use a name under apps/web/",
		"ref+awssecrets://apps/web2/key":              "does not allow apps/web2/key",
		"ref+awssecrets://apps/web/key?profile=admin": "do not allow choosing a profile",
		"ref+awssecrets://apps/web/%2E%2E/pay/key":    "a level that is ..",

		"ref+awssecrets://" + paramstest.SecretARNPrefix + "apps/web/key": "does not allow arn:",
	} {
		assertOnlyError(t, renderWith(t, render.Options{}, referring(text), spec), want)
	}
	assert.Empty(t, server.Calls())
	result := renderWith(t, render.Options{}, referring("ref+awssecrets://apps/{own}/key"), spec)
	assert.Equal(t, marker, entries(unseal(t, requireClean(t, result), "s"))["k"])
}

func TestSecretsHaveAFenceOfTheirOwn(t *testing.T) {
	serve(t, nil).PutSecret("dev/key", marker)
	const spec = sealing + "variables: {env: dev}\nsecretsManager: {allow: ['{env}/']}"
	requireClean(t, renderWith(t, render.Options{}, referring("ref+awssecrets://dev/key"), spec))
	assertOnlyError(t, renderWith(t, render.Options{}, referring("ref+awssecrets://prod/key"), spec),
		"secretsManager.allow does not allow prod/key; use a name under dev/")
}

// renderWith and the checkout's commands fail the test if the marker shows.
func TestNoReplyOfSecretsManagerIsQuoted(t *testing.T) {
	for status, bodies := range map[int][]string{
		http.StatusOK: {marker, `{"SecretString": "` + marker, `{"SecretBinary": "` + marker + `"}`},
		http.StatusBadRequest: {
			`{"__type": "` + marker + `"}`,
			`{"__type": "DecryptionFailure", "message": "` + marker + `"}`,
			`{"__type": "ResourceNotFoundException", "message": "` + marker + `"}`,
			`{"__type": "InvalidRequestException", "message": "` + marker + `"}`,
		},
	} {
		for _, body := range bodies {
			serve(t, nil).Intercept = func(w http.ResponseWriter, r *http.Request) bool {
				if r.Header.Get("X-Amz-Target") == "AmazonSSM.GetParameters" {
					return false
				}
				w.WriteHeader(status)
				_, _ = w.Write([]byte(body))
				return true
			}
			input := referring("ref+awssecrets://key")
			assert.True(t, renderWith(t, render.Options{}, input, sealing).Failed, body)
			_, messages := newCheckout(t, input, underLock).tryLock(t, update)
			assert.Contains(t, messages, "error", body)
		}
	}
}

func TestNoFaultInASecretsItemIsQuoted(t *testing.T) {
	for _, item := range []string{
		"{Name: key, SecretBinary: " + marker + "}",
		"{Name: key, SecretString: {password: " + marker + "}}",
		"{Name: key, SecretString: a," + marker + "}",
		"{Name: key, SecretString: a, VersionId: " + marker + "}",
		"{Name: key, SecretString: " + marker + "}\n- {Name: key, SecretString: " + marker + "2}",
	} {
		file := rendertest.File{Path: "parameters.json", Text: "- {Name: " + seedName + ", Value: " + seed + "}\n- " + item}
		result := renderWith(t, render.Options{}, referring("ref+awssecrets://key"), fromFile, file)
		assertOnlyError(t, result, "parameters.json")
	}
}
