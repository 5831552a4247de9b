package ssm_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/testing/paramstest"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

// serve puts the parameters, and the seed unless they have it, into a fake AWS.
func serve(t *testing.T, parameters store) *paramstest.Server {
	t.Helper()
	server := paramstest.Start(t)
	server.Put(seedName, seed)
	for name, value := range parameters {
		server.Put(name, value)
	}
	return server
}

func renderFromAWS(t *testing.T, input string) rendertest.Result {
	t.Helper()
	return renderWith(t, render.Options{}, input, sealing)
}

func TestCallCounts(t *testing.T) {
	for _, c := range []struct{ secrets, parameters, calls int }{{800, 50, 6}, {300, 95, 10}, {1000, 1000, 101}} {
		t.Run(fmt.Sprint(c.secrets, " Secrets"), func(t *testing.T) {
			parameters := store{}
			var input strings.Builder
			for i := range c.secrets {
				name := fmt.Sprint("/p", i%c.parameters)
				parameters[name] = marker + name
				input.WriteString(secretYAML(fmt.Sprint("name: s", i), "stringData: {k: 'ref+awsssm://"+name+"'}"))
			}
			server := serve(t, parameters)
			server.Quota = 40
			result := requireClean(t, renderFromAWS(t, input.String()))
			assert.Len(t, result.Objects, c.secrets)
			assert.Equal(t, marker+"/p49", entries(unseal(t, result, "s49"))["k"])
			assert.Equal(t, c.calls, countAdmitted(server.Calls()), "for them and the seed")
		})
	}
}

// A busy machine can bunch requests that were sent at an even pace, so a
// throttled one is not counted.
func countAdmitted(calls []paramstest.Call) (count int) {
	for _, call := range calls {
		if !call.Throttled {
			count++
		}
	}
	return count
}

func TestAWSAndTheFileGiveTheSameBytes(t *testing.T) {
	serve(t, shop)
	input := annotated("/dir", "Directory", "precast.dev/directory-keys: path", "stringData: {k: 'ref+awsssm://key'}")
	assert.Equal(t, renderOn(t, input, shop).Output, requireClean(t, renderFromAWS(t, input)).Output)
}

func TestAWSIsNotCalledInVain(t *testing.T) {
	good := secretYAML("name: good", "stringData: {k: 'ref+awsssm://key'}")
	const badPort = "---\napiVersion: egress.monzo.com/v1\nkind: ExternalService\nmetadata: {name: api}\n" +
		"spec: {dnsName: api.example.com, ports: [{port: 0}]}\n"
	const noCertificate = "namespace: web\nsealing: {seed: " + seedName + "}"
	for name, c := range map[string]struct{ input, spec, wantError string }{
		"nothing needs it":      {secretYAML("name: plain", "stringData: {k: v}"), sealing, ""},
		"a malformed reference": {good + referring("ref+awsssm://key?verison=1"), sealing, "an option is unknown"},
		"no certificate":        {good, noCertificate, "certificate"},
		"a bad setting":         {good, sealing + "ssm: {region: x}", "spec.ssm.region"},
		"offline":               {good, sealing + "ssm: {offline: true}", "no SealedSecret of this name"},
		"another kind's error":  {good + badPort, sealing, "spec.ports[0].port"},
	} {
		t.Run(name, func(t *testing.T) {
			server := serve(t, shop)
			if result := renderWith(t, render.Options{}, c.input, c.spec); c.wantError == "" {
				assert.Len(t, requireClean(t, result).Objects, 1)
			} else {
				assertOnlyError(t, result, c.wantError)
			}
			assert.Empty(t, server.Calls())
		})
	}
}

func TestASecretsRoleIsTheDefaultOfItsReferences(t *testing.T) {
	const role = "arn:aws:iam::123456789012:role/"
	server := serve(t, store{"/a": marker, "/b": marker, "/c": marker})
	requireClean(t, renderFromAWS(t, annotated("/a", "String", "iam.amazonaws.com/role: '"+role+"secret'",
		"stringData: {b: 'ref+awsssm://b', c: 'ref+awsssm://c?role_arn="+role+"own'}")))
	signers := map[string]string{}
	for _, call := range server.Calls("GetParameters") {
		signers[strings.Join(call.Names, " ")] = strings.TrimPrefix(call.Role, role)
	}
	assert.Equal(t, map[string]string{"/a /b": "secret", "/c": "own", seedName: ""}, signers)
}

func TestADenialNamesTheSecretTheParameterAndThePermission(t *testing.T) {
	serve(t, shop).Refuse = func(call paramstest.Call) *paramstest.Error {
		if call.Names[0] == "/key" {
			return paramstest.Denied
		}
		return nil
	}
	assert.Equal(t, "input.yaml:5: error: Secret web/s: stringData[k]: parameter /key: access is denied in eu-west-1; "+
		"allow ssm:GetParameters (or ssm:GetParameter) on it to the AWS identity\n",
		renderFromAWS(t, referring("ref+awsssm://key")).Messages)
}

func TestAFailureOfTheSourceIsOneError(t *testing.T) {
	input := referring("ref+awsssm://a ref+awsssm://b") + secretYAML("name: t", "stringData: {k: 'ref+awsssm://c'}")
	server := serve(t, shop)
	server.Intercept = func(_ http.ResponseWriter, r *http.Request) bool {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
		return true
	}
	assertOnlyError(t, renderWith(t, render.Options{}, input, sealing+"ssm: {timeout: 200ms}"),
		"Secret web/s: stringData[k]: AWS did not answer every request within 200ms")
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	result := renderFromAWS(t, input)
	assertOnlyError(t, result, "Secret web/s: stringData[k]: there are no AWS credentials")
	assert.Contains(t, result.Messages, "precast render --preview")
}
