package awsstore_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/store/awsstore"
	"github.com/precast-krm/precast/internal/testing/paramstest"
)

func TestConcurrentFetchesOfASessionAskForEachNameOnce(t *testing.T) {
	server := paramstest.Start(t)
	names := fill(server, 20+8*10)
	ctx := awsstore.WithSession(t.Context())
	var fetches sync.WaitGroup
	for i := range 8 {
		var requests []store.Request
		for _, name := range append(names[:20:20], names[20+i*10:30+i*10]...) {
			requests = append(requests, paramstest.Request(t, name+"?role_arn="+role))
		}
		fetches.Go(func() {
			results := awsstore.AWS{}.Fetch(ctx, requests)
			for _, request := range requests {
				assert.Equal(t, request.Name.Path(), paramstest.Answer(results[request]))
			}
		})
	}
	fetches.Wait()
	assert.Len(t, server.Calls("GetParameters"), 10)
	assert.Len(t, server.Calls("AssumeRole"), 1)
}

func TestASessionKeepsRegionsAndIdentitiesApart(t *testing.T) {
	server := paramstest.Start(t)
	server.Put("/key", "v")
	server.Refuse = func(call paramstest.Call) *paramstest.Error {
		if call.Region == "us-east-1" || call.Action == "AssumeRole" && call.ExternalID != "right" {
			return paramstest.Denied
		}
		return nil
	}
	ctx := awsstore.WithSession(t.Context())
	ask := func(aws awsstore.AWS, access store.Access) string {
		request := paramstest.Request(t, "key")
		request.Access = access
		return paramstest.Answer(aws.Fetch(ctx, []store.Request{request})[request])
	}
	assert.Empty(t, ask(awsstore.AWS{VersionsOnly: true}, store.Access{}))
	assert.Equal(t, "v", ask(awsstore.AWS{}, store.Access{}))
	assert.Contains(t, ask(awsstore.AWS{Region: "us-east-1"}, store.Access{}), "denied in us-east-1")
	assert.Equal(t, "v", ask(awsstore.AWS{Region: "eu-north-1"}, store.Access{}))
	assert.Equal(t, "v", ask(awsstore.AWS{}, store.Access{Role: role, ExternalID: "right"}))
	assert.Contains(t, ask(awsstore.AWS{}, store.Access{Role: role}), "cannot be assumed")
	assert.Contains(t, ask(awsstore.AWS{}, store.Access{Role: role, ExternalID: "wrong"}), "cannot be assumed")
}

func TestWithoutASessionAFetchSeesANewValue(t *testing.T) {
	server := paramstest.Start(t)
	for _, value := range []string{"old", "new"} {
		server.Put("/key", value)
		assert.Equal(t, []string{value}, fetch(t, awsstore.AWS{}, "key"))
	}
}

func TestRolesAreAssumedInParallel(t *testing.T) {
	server := paramstest.Start(t)
	server.Put("/key", "v")
	var texts []string
	for i := range 5 {
		texts = append(texts, fmt.Sprint("key?role_arn=", role, i))
	}
	// No role is given until all five have been asked for.
	var arrived sync.WaitGroup
	arrived.Add(len(texts))
	server.Intercept = func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Header.Get("X-Amz-Target") == "" {
			arrived.Done()
			arrived.Wait()
		}
		return false
	}
	assert.Equal(t, []string{"v", "v", "v", "v", "v"}, fetch(t, awsstore.AWS{}, texts...))
}
