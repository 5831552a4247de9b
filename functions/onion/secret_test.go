package onion_test

import (
	"encoding/base64"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/precast-krm/precast/internal/testing/rendertest"
)

func TestAClientKeyTaggedAsBinaryIsDecoded(t *testing.T) {
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	result := renderWeb(t, site(pin+private, oneRule, listsAlice),
		secret("alice", "", "data: {publicKey: !!binary "+encode(encode(clientKey))+"}"))
	assert.Empty(t, result.Messages)
}

func TestASecretThatTheSelectorLeavesOutHasNoEntries(t *testing.T) {
	input := stream(backend, site(pin, oneRule, "authorizedClients: [{name: alice, key: String}]"),
		secret("alice", "aws-ssm/aws-param-name: /web/alice", ""))
	result := rendertest.Render(t, input, "ssm: {labelSelector: team=shop}")
	assertOnly(t, result, "error", "has no entry String (it has none)")
}
