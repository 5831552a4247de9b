package awsstore_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/store/awsstore"
	"github.com/precast-krm/precast/internal/testing/paramstest"
)

const role = "arn:aws:iam::123456789012:role/team/reader"

var fetch = paramstest.Fetch

// fill puts count parameters under /many, each with its own name as its value.
func fill(server *paramstest.Server, count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprintf("/many/%04d", i))
		server.Put(names[i], names[i])
	}
	return names
}

func TestEverySpellingFindsItsOwnValue(t *testing.T) {
	server := paramstest.Start(t)
	server.Put("/key", "first")
	server.Put("/key", "second", "live")
	server.Put("/key", "third")
	arn := paramstest.ARNPrefix + "/key"
	assert.Equal(t,
		[]string{
			"third", "first", "second", "third", "first",
			"error: parameter /key does not exist in eu-west-1 with the version or label 4; " +
				"check that, the name, the region and the account",
		},
		fetch(t, awsstore.AWS{}, "key", "key:1", "key:live", arn, arn+":1", "key:4"))
}

func TestVersionsOfOneNameStillFillBatches(t *testing.T) {
	server := paramstest.Start(t)
	var texts, want []string
	for _, name := range fill(server, 20) {
		server.Put(name, "new")
		texts, want = append(texts, name+":1", name), append(want, name, "new")
	}
	assert.Equal(t, want, fetch(t, awsstore.AWS{}, texts...))
	assert.Len(t, server.Calls(), 4)
}

func TestTheDefaultRegionNamedOrNotIsOneCall(t *testing.T) {
	server := paramstest.Start(t)
	server.Put("/key", "v")
	assert.Equal(t, []string{"v", "v", "v"}, fetch(t, awsstore.AWS{}, "key", "key?region=eu-west-1", "key"))
	assert.Equal(t, []paramstest.Call{{Action: "GetParameters", Region: "eu-west-1", Names: []string{"/key"}}},
		server.Calls())
}

func TestRegionsFromWeakestToStrongest(t *testing.T) {
	server := paramstest.Start(t)
	fetch(t, awsstore.AWS{Region: "eu-north-1"},
		"a", "b?region=us-east-2", "arn:aws:ssm:ap-south-1:123456789012:parameter/c")
	regions := map[string]string{}
	for _, call := range server.Calls("GetParameters") {
		regions[filepath.Base(call.Names[0])] = call.Region
	}
	assert.Equal(t, map[string]string{"a": "eu-north-1", "b": "us-east-2", "c": "ap-south-1"}, regions)
}

func TestEveryPageIsFollowed(t *testing.T) {
	server := paramstest.Start(t)
	server.EmptyPages = true
	names := fill(server, 25)
	assert.Equal(t,
		[]string{
			strings.Join(names, ","),
			"error: no parameter lies under /man in eu-west-1; check the path, the region and the account",
		},
		fetch(t, awsstore.AWS{}, "/many/*", "/man/*"))
	assert.Len(t, server.Calls(), 6+2)
}

func TestThrottledCallsAreRetriedBeyondTheSDKsPatience(t *testing.T) {
	server := paramstest.Start(t)
	server.Put("/key", "v")
	refusals := 4
	server.Refuse = func(paramstest.Call) *paramstest.Error {
		if refusals--; refusals >= 0 {
			return &paramstest.Error{Code: "ThrottlingException"}
		}
		return nil
	}
	assert.Equal(t, []string{"v"}, fetch(t, awsstore.AWS{}, "key"))
	assert.Len(t, server.Calls(), 5)
}

func TestAQuotaThatOthersShare(t *testing.T) {
	server := paramstest.Start(t)
	server.Quota = 8
	names := fill(server, 150)
	assert.Equal(t, names, fetch(t, awsstore.AWS{}, names...))
}

func TestEachRoleIsAssumedOnce(t *testing.T) {
	server := paramstest.Start(t)
	var texts []string
	for _, name := range fill(server, 15) {
		texts = append(texts,
			name+"?role_arn="+role, name+"?region=us-east-1&role_arn="+role, name+"?role_arn="+role+"2", name)
	}
	assert.NotContains(t, strings.Join(fetch(t, awsstore.AWS{}, texts...), " "), "error")
	assert.ElementsMatch(t,
		[]paramstest.Call{{Action: "AssumeRole", Role: role}, {Action: "AssumeRole", Role: role + "2"}},
		server.Calls("AssumeRole"))
	signers := map[string]int{}
	for _, call := range server.Calls("GetParameters") {
		signers[call.Role] += len(call.Names)
	}
	assert.Equal(t, map[string]int{"": 15, role: 30, role + "2": 15}, signers)
}

func TestProfiles(t *testing.T) {
	server := paramstest.Start(t)
	server.Put("/key", "v")
	config := filepath.Join(t.TempDir(), "config")
	const profile = "[profile prod]\nregion = us-east-2\naws_access_key_id = a\naws_secret_access_key = b\n"
	require.NoError(t, os.WriteFile(config, []byte(profile), 0o600))
	t.Setenv("AWS_CONFIG_FILE", config)
	t.Setenv("AWS_REGION", "")
	assert.Equal(t,
		[]string{"v", "error: the AWS profile \"gone\" does not exist; " +
			"add it with `aws configure --profile`, or name another"},
		fetch(t, awsstore.AWS{}, "key?profile=prod", "key?profile=gone"))
	assert.Equal(t, "us-east-2", server.Calls()[0].Region)
}

func TestDenials(t *testing.T) {
	const (
		denied = "error: parameter /b: access is denied in eu-west-1; " +
			"allow ssm:GetParameters (or ssm:GetParameter) on it to the AWS identity"
		noKey = "error: parameter /b: its KMS key cannot be used; " +
			"check that the key is enabled, and allow kms:Decrypt on it to the AWS identity"
	)
	kms := &paramstest.Error{
		Code: "AccessDeniedException", Message: "User: x is not authorized to perform: kms:Decrypt on resource: y",
	}
	for name, c := range map[string]struct {
		allowed string
		onB     *paramstest.Error
		want    string
	}{
		"aws-ssm's policy":                {"GetParameter", nil, "B"},
		"aws-ssm's policy, less one name": {"GetParameter", paramstest.Denied, denied},
		"aws-ssm's policy, less one key":  {"GetParameter", kms, noKey},
		"only batches, less one name":     {"GetParameters", paramstest.Denied, denied},
		"only batches, less one key":      {"GetParameters", kms, noKey},
		"a name that only the server bars": {
			"GetParameters", &paramstest.Error{Code: "ValidationException"},
			"error: parameter /b: Parameter Store refused it with ValidationException; check the name",
		},
	} {
		t.Run(name, func(t *testing.T) {
			server := paramstest.Start(t)
			server.Put("/a", "A")
			server.Put("/b", "B")
			server.Refuse = func(call paramstest.Call) *paramstest.Error {
				if call.Action != c.allowed {
					return paramstest.Denied
				}
				if slices.Contains(call.Names, "/b") {
					return c.onB
				}
				return nil
			}
			assert.Equal(t, []string{
				"A", c.want,
				"missing: parameter /c does not exist in eu-west-1; check the name, the region and the account",
				"error: path /d: access is denied in eu-west-1; allow ssm:GetParametersByPath on it to the AWS identity",
			}, fetch(t, awsstore.AWS{}, "a", "b", "c", "/d/*"))
		})
	}
}

func TestARoleThatCannotBeAssumed(t *testing.T) {
	server := paramstest.Start(t)
	server.Refuse = func(paramstest.Call) *paramstest.Error { return &paramstest.Error{Code: "AccessDenied"} }
	answers := slices.Compact(fetch(t, awsstore.AWS{}, "a?role_arn="+role, "b?region=us-east-1&role_arn="+role))
	require.Len(t, answers, 1)
	assert.Regexp(t, "^error: the role "+role+" cannot be assumed; .*sts:AssumeRole.*sts:TagSession.*external_id",
		answers[0])
	assert.Len(t, server.Calls(), 1)
}

func reply(status int, body string) func(http.ResponseWriter, *http.Request) bool {
	return func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
		return true
	}
}

func hang(_ http.ResponseWriter, r *http.Request) bool {
	_, _ = io.Copy(io.Discard, r.Body) // or the server would not notice the client leave
	<-r.Context().Done()
	return true
}

func TestFailuresOfTheWholeSource(t *testing.T) {
	closed := httptest.NewServer(nil)
	closed.Close()
	for want, c := range map[string]struct {
		variable, value string
		intercept       func(http.ResponseWriter, *http.Request) bool
	}{
		"no AWS region is set; set ssm.region or AWS_REGION": {variable: "AWS_REGION"},
		"there are no AWS credentials, or they have expired": {variable: "AWS_ACCESS_KEY_ID"},
		"Parameter Store in eu-west-1 cannot be reached":     {variable: "AWS_ENDPOINT_URL", value: closed.URL},
		"the AWS configuration cannot be loaded":             {variable: "AWS_MAX_ATTEMPTS", value: "many"},
		"refused the credentials with ExpiredTokenException": {intercept: reply(400, `{"__type": "ExpiredTokenException"}`)},
		"failed with InternalServerError":                    {intercept: reply(500, `{"__type": "InternalServerError"}`)},
		"sent a reply that cannot be read":                   {intercept: reply(200, `<html>`)},

		"a reply that cannot be": {intercept: reply(200, `{"Parameters": [], "InvalidParameters": ["/many/0000"]}`)},
		"cannot be read; check":  {intercept: reply(200, `{"Parameters": [{"Name": "/many/0000"}]}`)},
	} {
		t.Run(want, func(t *testing.T) {
			server := paramstest.Start(t)
			if server.Intercept = c.intercept; c.variable != "" {
				t.Setenv(c.variable, c.value)
			}
			answers := slices.Compact(fetch(t, awsstore.AWS{}, fill(server, 30)...))
			require.Len(t, answers, 1)
			assert.Contains(t, answers[0], want)
			assert.NotContains(t, answers[0], "127.0.0.1")
		})
	}
}

func TestAServerThatHangsFailsEveryRequestAlike(t *testing.T) {
	server := paramstest.Start(t)
	var requests atomic.Int32
	server.Intercept = func(w http.ResponseWriter, r *http.Request) bool { return requests.Add(1) > 1 && hang(w, r) }
	assert.Equal(t,
		[]string{"error: AWS did not answer every request within 300ms; " +
			"check the network and the account's throughput, or raise ssm.timeout"},
		slices.Compact(fetch(t, awsstore.AWS{Timeout: 300 * time.Millisecond}, fill(server, 30)...)))
}

func TestAnInterruptEndsTheWait(t *testing.T) {
	server := paramstest.Start(t)
	ctx, interrupt := context.WithCancel(t.Context())
	server.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		interrupt()
		return hang(w, r)
	}
	wanted := paramstest.Request(t, "key")
	assert.EqualError(t, awsstore.AWS{}.Fetch(ctx, []store.Request{wanted})[wanted].Err,
		"interrupted while waiting for AWS")
}

func TestProgressIsOneLineAndIsErased(t *testing.T) {
	var terminal strings.Builder
	fetch(t, awsstore.AWS{Progress: &terminal}, fill(paramstest.Start(t), 20)...)
	assert.Equal(t,
		[]string{"", "reading parameters: 0 of 20", "reading parameters: 10 of 20", ""},
		strings.Split(terminal.String(), "\r\x1b[K"))
}

func TestCreateNeverOverwrites(t *testing.T) {
	server := paramstest.Start(t)
	create := func(text, value string) error {
		return awsstore.AWS{}.Create(t.Context(), paramstest.Request(t, text).Name, secret.New(value), "a test")
	}
	require.NoError(t, create("key", "first"))
	require.ErrorIs(t, create("key", "second"), awsstore.ErrExists)
	require.ErrorContains(t, create("other:1", "third"), "give a plain name")
	require.ErrorContains(t, create("aws-prod/key", "v"), "names that start with aws or ssm")
	require.ErrorContains(t, create("SSM/key", "v"), "names that start with aws or ssm")
	kind, value := server.Get("/key")
	assert.Equal(t, []string{"SecureString", "first"}, []string{kind, value})

	server.Refuse = func(paramstest.Call) *paramstest.Error { return paramstest.Denied }
	assert.ErrorContains(t, create("other", "fourth"), "allow ssm:PutParameter on it")
}

func TestCreateExplainsAFullAccount(t *testing.T) {
	paramstest.Start(t).Refuse = func(paramstest.Call) *paramstest.Error {
		return &paramstest.Error{Code: "ParameterLimitExceeded"}
	}
	err := awsstore.AWS{}.Create(t.Context(), paramstest.Request(t, "key").Name, secret.New("v"), "a test")
	assert.ErrorContains(t, err, "has used up its quota of parameters in eu-west-1; delete some")
}

func TestAPathIsReadUnderEitherPolicy(t *testing.T) {
	for resource, sent := range map[string][]string{"/app": {"/app"}, "/app/*": {"/app", "/app/"}} {
		server := paramstest.Start(t)
		server.Put("/app/key", "v")
		server.Enforce(map[string]paramstest.Policy{"": {Statement: []paramstest.Statement{
			{Effect: "Allow", Action: "ssm:GetParametersByPath", Resource: []string{paramstest.ARNPrefix + resource}},
		}}})
		assert.Equal(t, []string{"v"}, fetch(t, awsstore.AWS{}, "/app/*"), resource)
		var paths []string
		for _, call := range server.Calls() {
			paths = append(paths, call.Names...)
		}
		assert.Equal(t, sent, paths, resource)
	}
}

func TestOnlyABareNameThatDoesNotExistIsMissing(t *testing.T) {
	for _, action := range []string{"GetParameters", "GetParameter"} {
		server := paramstest.Start(t)
		server.Put("/key", "v")
		server.Enforce(map[string]paramstest.Policy{"": {Statement: []paramstest.Statement{{
			Effect: "Allow", Action: "ssm:" + action,
			Resource: []string{paramstest.ARNPrefix + "/key", paramstest.ARNPrefix + "/gone"},
		}}}})
		var kinds []string
		for _, answer := range fetch(t, awsstore.AWS{}, "gone", "gone:1", "gone:live", "key:2", "key:live", "denied") {
			kind, _, _ := strings.Cut(answer, ":")
			kinds = append(kinds, kind)
		}
		assert.Equal(t, []string{"missing", "error", "error", "error", "error", "error"}, kinds, action)
	}
}

func TestAParameterComesWithItsTypeAndVersion(t *testing.T) {
	server := paramstest.Start(t)
	server.PutAs("StringList", "/key", "a")
	server.PutAs("StringList", "/key", "a,b")
	wanted := paramstest.Request(t, "key")
	found := awsstore.AWS{}.Fetch(t.Context(), []store.Request{wanted})[wanted].Parameters[0]
	assert.Equal(t, store.StringList, found.Type)
	assert.Equal(t, "2", found.Version)
	assert.Equal(t, "2026-01-01T00:00:01.125Z", found.Modified.UTC().Format(time.RFC3339Nano))
}

func TestAReplyThatIsCutShortIsRetried(t *testing.T) {
	for _, text := range []string{"key", "secret key", "key?role_arn=" + role} {
		server := paramstest.Start(t)
		server.Put("/key", "v")
		server.PutSecret("key", "v")
		var requests atomic.Int32
		server.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
			if requests.Add(1) > 1 {
				return false
			}
			w.Header().Set("Content-Length", "1000")
			return reply(200, `{"Parameters": [{"Na`)(w, r)
		}
		assert.Equal(t, []string{"v"}, fetch(t, awsstore.AWS{}, text), text)
	}
}

func TestAPageWithoutItsListIsNotTheLast(t *testing.T) {
	for _, body := range []string{"", "{}"} {
		server := paramstest.Start(t)
		fill(server, 15)
		var requests atomic.Int32
		server.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
			return requests.Add(1) > 1 && reply(200, body)(w, r)
		}
		assert.Contains(t, fetch(t, awsstore.AWS{}, "/many/*")[0], "sent a reply that cannot be read")
	}
}

func TestFailuresToSignInNameTheirCure(t *testing.T) {
	server := paramstest.Start(t)
	server.Refuse = func(paramstest.Call) *paramstest.Error { return paramstest.Denied }
	dir := t.TempDir()
	config, token := filepath.Join(dir, "config"), filepath.Join(dir, "token")
	require.NoError(t, os.WriteFile(token, []byte("a-token"), 0o600))
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, `[profile web]
role_arn = %[1]s
web_identity_token_file = %[2]s
[profile keys]
aws_access_key_id = a
aws_secret_access_key = b
[profile mfa]
role_arn = %[1]s
source_profile = keys
mfa_serial = arn:aws:iam::123456789012:mfa/user
`, role, token), 0o600))
	t.Setenv("AWS_CONFIG_FILE", config)
	answers := fetch(t, awsstore.AWS{}, "key?profile=web", "key?profile=mfa")
	assert.Contains(t, answers[0], "refused to give credentials, with AccessDeniedException; check that the role's trust")
	assert.Contains(t, answers[1], "aws configure export-credentials")
	assert.Len(t, server.Calls("AssumeRoleWithWebIdentity"), 1)
}
