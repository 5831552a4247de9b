package awsstore_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/store/awsstore"
	"github.com/precast-krm/precast/internal/testing/paramstest"
)

func TestEverySpellingOfASecretFindsItsOwnValue(t *testing.T) {
	server := paramstest.Start(t)
	first := server.PutSecret("app/db", "first")
	server.PutSecret("app/db", "second")
	server.PutSecret("app/db", "third")
	server.PutSecret("/app/db", "\x00\xff")
	server.PutSecret("empty", "")
	server.Put("/app/db", "a parameter")
	assert.Equal(t,
		[]string{"third", "second", "first", "third", "\x00\xff", "", "a parameter"},
		fetch(t, awsstore.AWS{}, "secret app/db", "secret app/db stage=AWSPREVIOUS", "secret app/db id="+first,
			"secret "+paramstest.SecretARNPrefix+"app/db"+paramstest.SecretSuffix,
			"secret /app/db", "secret empty", "app/db"))
}

func TestSecretsAreReadOnceEachAndInParallel(t *testing.T) {
	server := paramstest.Start(t)
	var texts, want []string
	for i := range 5 {
		server.PutSecret(fmt.Sprint("s", i), fmt.Sprint(i))
		text := fmt.Sprint("secret s", i)
		texts, want = append(texts, text, text), append(want, fmt.Sprint(i), fmt.Sprint(i))
	}
	// No call is answered until all five have come.
	var arrived sync.WaitGroup
	arrived.Add(5)
	server.Intercept = func(http.ResponseWriter, *http.Request) bool {
		arrived.Done()
		arrived.Wait()
		return false
	}
	assert.Equal(t, want, fetch(t, awsstore.AWS{}, texts...))
	assert.Len(t, server.Calls("GetSecretValue"), 5)
}

func TestAThrottledSecretIsRetried(t *testing.T) {
	server := paramstest.Start(t)
	server.PutSecret("key", "v")
	refusals := 4
	server.Refuse = func(paramstest.Call) *paramstest.Error {
		if refusals--; refusals >= 0 {
			return &paramstest.Error{Code: "ThrottlingException"}
		}
		return nil
	}
	assert.Equal(t, []string{"v"}, fetch(t, awsstore.AWS{}, "secret key"))
}

func TestFailuresOfOneSecret(t *testing.T) {
	server := paramstest.Start(t)
	server.PutSecret("key", "v")
	server.PutSecret("deleted", "v")
	server.ScheduleDeletion("deleted")
	server.Refuse = func(call paramstest.Call) *paramstest.Error {
		return map[string]*paramstest.Error{
			"denied":   paramstest.Denied,
			"kms":      {Code: "AccessDeniedException", Message: "Access to KMS is not allowed"},
			"disabled": {Code: "DecryptionFailure"},
			"moved":    {Code: "InvalidRequestException", Message: "You provided a VersionStage that is not associated"},
			"reworded": {Code: "ResourceNotFoundException", Message: "not here"},
		}[call.Names[0]]
	}
	for _, aws := range []awsstore.AWS{{}, {VersionsOnly: true}} {
		for text, want := range map[string]string{
			"gone":                 "^missing: secret gone does not exist in eu-west-1",
			"gone stage=x":         "^missing: secret gone does not exist",
			"key stage=AWSPENDING": "^error: secret key does not exist in eu-west-1 with the version or label AWSPENDING",
			"moved":                "^error: secret moved: that version no longer has that stage",
			"reworded":             "^error: ",
			"deleted":              "^error: secret deleted cannot be read .* scheduled for deletion",
			"denied":               "^error: secret denied: access is denied in eu-west-1; allow secretsmanager:",
			"kms":                  "^error: secret kms: its KMS key cannot be used",
			"disabled":             "^error: secret disabled: its KMS key cannot be used",
		} {
			assert.Regexp(t, want, fetch(t, aws, "secret "+text, "secret key")[0])
		}
	}
}

func TestAnOutageOfOneServiceSparesTheOther(t *testing.T) {
	server := paramstest.Start(t)
	server.Put("/key", "v")
	server.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		return strings.HasPrefix(r.Header.Get("X-Amz-Target"), "secretsmanager") && reply(200, `{}`)(w, r)
	}
	assert.Equal(t,
		[]string{
			"error: Secrets Manager in eu-west-1 sent a reply that cannot be read; check AWS_ENDPOINT_URL and any proxy",
			"v",
		},
		fetch(t, awsstore.AWS{}, "secret key", "key"))
}

func TestVersionsOnlyDecryptsNothing(t *testing.T) {
	server := paramstest.Start(t)
	server.PutAs("String", "/dir/key", "v")
	id := server.PutSecret("key", "v")
	var requests []store.Request
	for _, text := range []string{"dir/key", "/dir/*", "secret key"} {
		requests = append(requests, paramstest.Request(t, text))
	}
	results := awsstore.AWS{VersionsOnly: true}.Fetch(t.Context(), requests)
	for i, version := range []string{"1", "1", id} {
		found := results[requests[i]].Parameters[0]
		assert.Equal(t, version, found.Version)
		assert.Zero(t, found.Value.Len())
	}
	for _, call := range server.Calls() {
		assert.True(t, call.Undecrypted || call.Action == "DescribeSecret", call)
	}
}
