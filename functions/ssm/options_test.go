package ssm_test

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/precast-krm/precast/internal/onionkey"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/testing/paramstest"
	"github.com/precast-krm/precast/internal/testing/rendertest"

	"github.com/precast-krm/precast/internal/krm"
)

var documents = store{
	"/json": `{"user": "` + marker +
		`", "db-host": "db", "port": 5432, "tls": {"on": true, "ciphers": [1.10, "a"]}}`,
	"/yaml":        "pin: 012\nnested: {db/host: x, empty: null}\n",
	"/prod/web/db": marker,
	"/dir/db/host": marker,
	"/dir/api-key": "second",
}

func entriesFrom(reference, others, rest string) string {
	return secretYAML(fmt.Sprintf("name: s, annotations: {precast.dev/entries-from: %q, %s}", reference, others), rest)
}

const envKeys = "precast.dev/directory-keys: env"

func TestOptions(t *testing.T) {
	type want = map[string]string
	for _, c := range []struct {
		input string
		want  want
	}{
		{referring("ref+awsssm://{env}/{namespace}/db"), want{"k": marker}},
		{annotated("/{env}/{namespace}/db", "String", "", ""), want{"String": marker}},
		{annotated("/{env}/", "Directory", "", ""), want{"db": marker}},
		{referring("ref+awsssm://gone?default=" + marker + "%20x"), want{"k": marker + " x"}},
		{referring("ref+awsssm://gone?default="), want{"k": ""}},
		{referring("ref+awsssm://gone?default=a/b&encode=url"), want{"k": "a%2Fb"}},
		{referring("ref+awsssm://prod/web/db?default=unused"), want{"k": marker}},
		{referring("ref+awsssm://json?mode=singleparam&default=d#/gone"), want{"k": "d"}},
		{referring("a ref+awsssm://gone?optional=true ref+awsssm://json"), want{}},
		{referring("ref+awsssm://json?mode=singleparam&optional=true#/gone"), want{}},
		{referring("ref+awsssm://prod/web/db?optional=true"), want{"k": marker}},
		{referring(`{"a":"ref+awsssm://json?mode=singleparam\u0026region=eu-west-1#/port"}`), want{"k": `{"a":"5432"}`}},
		{annotated("/dir", "Directory", envKeys, ""), want{"DB_HOST": marker, "API_KEY": "second"}},
		{
			entriesFrom("ref+awsssm://json", "", "stringData: {user: placeholder, own: kept}"),
			want{"user": marker, "db-host": "db", "port": "5432", "tls": `{"on":true,"ciphers":[1.10,"a"]}`, "own": "kept"},
		},
		{entriesFrom("ref+awsssm://yaml", envKeys, ""), want{"PIN": "012", "NESTED": `{"db/host":"x","empty":null}`}},
		{entriesFrom("ref+awsssm://json?mode=singleparam#/tls", envKeys, ""), want{"ON": "true", "CIPHERS": `[1.10,"a"]`}},
		{entriesFrom("ref+awsssm://gone?optional=true", "", ""), want{}},
		{
			entriesFrom("ref+awsssm://json?keys=user,port&prefix=db-\r\n\nref+awsssm://yaml?keys=pin\n", envKeys, ""),
			want{"DB_USER": marker, "DB_PORT": "5432", "PIN": "012"},
		},
		{entriesFrom("ref+awsssm://json?keys=port,gone&optional=true&prefix=a.", "", ""), want{"a.port": "5432"}},
		{referring("ref+awsssm://json?mode=singleparam#/tls/ciphers/0"), want{"k": "1.10"}},
		{referring("ref+awsssm://yaml?mode=singleparam#/nested/db~1host"), want{"k": "x"}},
	} {
		result := requireClean(t, renderUnder(t, "variables: {env: prod}", c.input, documents))
		assert.Equal(t, c.want, entries(unseal(t, result, "s")), c.input)
	}
}

func TestErrorsInOptions(t *testing.T) {
	const from = "ref+awsssm://p"
	for _, c := range []struct{ input, value, want string }{
		{referring("ref+awsssm://{stage}/db"), "", "unknown variable {stage} (known: env, namespace)"},
		{annotated("/p", "String", "aws-iam/role-arn: '{role}'", ""), "", "unknown variable {role}"},
		{annotated("/p:{env}", "String", "", ""), "", "takes no variable"},
		{referring("ref+awsssm://p#/a"), "", "pick a field of a parameter, add the option mode=singleparam"},
		{referring("ref+awsssm://p?version=9&default=" + marker), "", "another version"},
		{referring("ref+awsssm://gone?label=live&optional=true"), "", "/gone"},
		{referring("ref+awsssm://p?mode=singleparam&optional=true#/a"), marker, "not a JSON or YAML mapping"},
		{referring("ref+awssm://p?default=" + marker), "", "the start is misspelt"},
		{referring("ref+awsssm://p?decode=base64&encode=json"), encoded(marker + "\xff"), "use encode=base64"},
		{entriesFrom(from, "", ""), marker + ":", "key 1 of parameter /p has no value"},
		{entriesFrom(from, "", ""), "{" + marker + "}", "starts like JSON"},
		{referring(from + "?mode=singleparam#/a"), "{\"a\": \"" + marker + "\nb\"}", `write a line break as \n`},
		{entriesFrom(from+"\n"+from, "", ""), marker + ": b", "key 1 of parameter /p and key 1 of parameter /p give"},
		{entriesFrom(from+"?keys=a,b", "", ""), "a: " + marker, `parameter /p has no key "b"`},
		{entriesFrom(from+"\nand more", "", ""), "", "is not one whole reference on each line"},
		{entriesFrom(" ", "", ""), "", "is not one whole reference on each line"},
		{referring(from + "?prefix=A"), "", "work only in the annotation precast.dev/entries-from"},
		{referring(from + "?external_id=abc"), "", "add role_arn"},
		{entriesFrom(from, "", ""), "a: b\n" + marker + " x: y", "key 2 of parameter /p cannot be a Secret's key"},
		{entriesFrom(from, envKeys, ""), "a: b\n" + marker + "!: y", "key 2 of parameter /p cannot be a Secret's key"},
		{entriesFrom(from, envKeys, ""), `{"a-b": 1, "a.b": "` + marker + `"}`, "key 1 of parameter /p and key 2 of"},
		{entriesFrom(from, "", ""), "a: !" + marker + " b", "key 1 of parameter /p has no value, or a YAML tag"},
		{entriesFrom(from, "", ""), marker, "is not a JSON or YAML mapping"},
		{entriesFrom(from, "", "stringData: {a: '"+from+"'}"), "a: " + marker, "annotations yield this key too"},
		{entriesFrom(from, "aws-ssm/aws-param-name: /p", ""), "String: " + marker, "aws-ssm's annotations and key 1"},
		{entriesFrom("/p", "", ""), "", "is not one whole reference"},
		{entriesFrom(from+"?encode=url", "", ""), "", "remove that option"},
	} {
		assertOnlyError(t, renderUnder(t, "variables: {env: prod}", c.input, store{"/p": cmp.Or(c.value, marker)}), c.want)
	}
}

func TestADefaultDoesNotHideAForgottenMode(t *testing.T) {
	for _, option := range []string{"default=" + marker, "optional=true"} {
		assertOnlyError(t, renderOn(t, referring("ref+awsssm://json?"+option+"#/user"), documents), "add mode=singleparam")
	}
}

func TestAKeyStyleIsIgnoredWhereNothingYieldsKeys(t *testing.T) {
	const rest = "stringData: {k: 'ref+awsssm://key'}"
	hashes := map[string]bool{}
	for _, annotation := range []string{"", envKeys, "precast.dev/directory-keys: other"} {
		result := requireClean(t, renderOn(t, secretYAML("name: s, annotations: {"+annotation+"}", rest), shop))
		hashes[sealed(t, result, "s").Annotations["precast.dev/source-hash"]] = true
	}
	assert.Len(t, hashes, 1)
}

func TestADefaultDoesNotHideADenial(t *testing.T) {
	serve(t, shop).Refuse = func(call paramstest.Call) *paramstest.Error {
		if slices.Contains(call.Names, "/key") {
			return paramstest.Denied
		}
		return nil
	}
	assertOnlyError(t, renderFromAWS(t, referring("ref+awsssm://key?default=x")), "access is denied")
	assertOnlyError(t, renderFromAWS(t, referring("ref+awsssm://list?version=2&default=x")), "/list")
	result := requireClean(t, renderFromAWS(t, referring("ref+awsssm://gone?default=x")))
	assert.Equal(t, "x", entries(unseal(t, result, "s"))["k"])
}

func TestVariablesInARoleAndUnderLimits(t *testing.T) {
	server := share(t, usualLimits)
	const settings = "variables: {account: '123456789012', other: shop}"
	role := "aws-iam/role-arn: 'arn:aws:iam::{account}:role/{namespace}'"
	requireClean(t, renderWith(t, render.Options{}, annotated("/apps/{namespace}/key", "String", role, ""), settings))
	assert.True(t, slices.ContainsFunc(server.Calls(), func(c paramstest.Call) bool { return c.Role == roleARN+"web" }))
	for _, input := range []string{
		referring("ref+awsssm://apps/{other}/key?optional=true"), entriesFrom("ref+awsssm://apps/{other}/key", "", ""),
	} {
		assertOnlyError(t, renderWith(t, render.Options{}, input, settings), "does not allow /apps/shop/key")
	}
}

func TestNewOptionsOffline(t *testing.T) {
	for _, source := range []string{
		referring("ref+awsssm://json?encode=base64"), referring("ref+awsssm://gone?optional=true"),
		entriesFrom("ref+awsssm://json", envKeys, ""), entriesFrom("ref+awsssm://gone?optional=true", "", ""),
		entriesFrom("ref+awsssm://json?keys=port\nref+awsssm://yaml", "", ""),
		entriesFrom("ref+awsssm://json?prefix=a", "", ""),
	} {
		online := requireClean(t, renderOn(t, source, documents)).Output
		assert.Equal(t, online, requireClean(t, renderOffline(t, source, online)).Output)
		changed := regexp.MustCompile(`\?[\w=]+|`+envKeys).ReplaceAllString(source, "")
		assertOnlyError(t, renderOffline(t, changed, online), "is not what its SealedSecret")
	}
	source := referring("ref+awsssm://gone?default=x")
	assertOnlyError(t, renderOffline(t, source, renderOn(t, source, shop).Output), "has literal text or a default")
}

func TestTheSourceHashLeavesOutADefault(t *testing.T) {
	hash := func(text string) string {
		result := renderOn(t, referring("ref+awsssm://gone?default="+text), shop)
		return sealed(t, result, "s").Annotations["precast.dev/source-hash"]
	}
	assert.Equal(t, hash("a"), hash("b"))
}

func TestADiffShowsVariablesAsWrittenAndHidesADefault(t *testing.T) {
	input := entriesFrom("ref+awsssm://{env}/all", envKeys, "stringData: {k: 'ref+awsssm://{env}?default="+marker+"'}")
	mask := func(of krm.Unknown, _ string) string {
		return map[krm.Unknown]string{krm.UnknownLiteral: "(hidden value)"}[of]
	}
	result := renderWith(t, render.Options{Mode: krm.Describe, Mask: mask}, input, fromFile+"variables: {env: prod}")
	assert.Equal(t, map[string]string{
		"k":  "ref+awsssm://{env}?default=(hidden value)",
		"**": "ref+awsssm://{env}/all (an entry for each key, named for the environment)",
	}, sealed(t, requireClean(t, result), "s").Spec.EncryptedData)
}

func TestOneParameterAtTwoVersions(t *testing.T) {
	serve(t, shop).Put("/key", "second")
	pinned := func(name, at string) string {
		return secretYAML("name: "+name, "stringData: {k: 'ref+awsssm://"+at+"'}")
	}
	result := requireClean(t, renderFromAWS(t, pinned("a", "key:1")+pinned("b", "key?version=2")))
	assert.Equal(t, marker, entries(unseal(t, result, "a"))["k"])
	assert.Equal(t, "second", entries(unseal(t, result, "b"))["k"])
}

func TestThreeHundredSecretsTakeElevenCalls(t *testing.T) {
	parameters := store{}
	var input strings.Builder
	for i := range 300 {
		parameters[fmt.Sprint("/prod/p", i%95)] = marker
		options := []string{"", "?encode=url", "?optional=true", "?default=x"}[i%4]
		fmt.Fprint(&input, secretYAML(fmt.Sprint("name: s", i),
			fmt.Sprintf("stringData: {k: 'ref+awsssm://{env}/p%d%s'}", i%95, options)))
	}
	server := serve(t, parameters)
	requireClean(t, renderWith(t, render.Options{}, input.String(), sealing+"variables: {env: prod}"))
	assert.LessOrEqual(t, countAdmitted(server.Calls()), 11)
}

func TestAFetchedOnionKeyIsHeldToItsPin(t *testing.T) {
	key, other := onionkey.Generate(), onionkey.Generate()
	pin := "precast.dev/onion-address: " + string(key.Address())
	source := func(annotations, options string) string {
		return secretYAML("name: site-tor-secret, annotations: {"+annotations+"}",
			"stringData: {privateKeyFile: 'ref+awsssm://p"+options+"'}")
	}
	service := `---
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata: {name: site, annotations: {precast.dev/private: "false", ` + pin + `}}
spec: {rules: [{port: {number: 80}, backend: {service: {name: web, port: {number: 80}}}}]}
---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}
`
	const decode = "?decode=base64"
	for _, input := range []string{source(pin, decode), source("", decode) + service, source(pin, decode) + service} {
		requireClean(t, renderOn(t, input, store{"/p": encoded(string(key.File()))}))
		result := renderOn(t, input, store{"/p": encoded(string(other.File()))})
		assertOnlyError(t, result, "is not the key of the pinned address "+string(key.Address()))
		assertNoLeak(t, result.Messages, string(other.File()[32:]), string(other.Address()))
	}
	directory := secretYAML("name: site-tor-secret, annotations: "+
		"{aws-ssm/aws-param-name: /dir, aws-ssm/aws-param-type: Directory}", "")
	stored := store{"/p": encoded(string(key.File())), "/dir/privateKeyFile": encoded(string(key.File()))}
	for _, input := range []string{source(pin, ""), directory + service} {
		assertOnlyError(t, renderOn(t, input, stored), "needs a reference with decode=base64")
	}
}

func TestOptionsWorkOnSecretsManagerToo(t *testing.T) {
	file := rendertest.File{Path: "parameters.json", Text: `
- {Name: ` + seedName + `, Value: ` + seed + `}
- {Name: /web/db, Value: a parameter}
- {Name: /web/db, SecretString: '{"db-password": "` + marker + `/"}'}`}
	input := entriesFrom("ref+awssecrets:///{namespace}/db", envKeys, `stringData:
  url: x://:ref+awssecrets:///web/db?encode=url#/db-password+@db
  gone: ref+awssecrets://gone?optional=true`)
	result := requireClean(t, renderWith(t, render.Options{}, input, fromFile, file))
	assert.Equal(t, map[string]string{"DB_PASSWORD": marker + "/", "url": "x://:" + marker + "%2F@db"},
		entries(unseal(t, result, "s")))

	online := renderWith(t, render.Options{}, referring("ref+awsssm:///web/db"), fromFile, file).Output
	switched := referring("ref+awssecrets:///web/db") + "---\n" + online
	assertOnlyError(t, renderWith(t, render.Options{}, switched, offline), "is not what its SealedSecret")
}
