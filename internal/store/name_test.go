package store_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/testing/paramstest"
)

func TestSecretNames(t *testing.T) {
	for _, text := range []string{"app/db", "/app/db", "a+b=c.d@e_f-g", "rds!db-1", paramstest.SecretARNPrefix + "a"} {
		name, err := store.ParseSecretName(text)
		require.NoError(t, err)
		assert.Equal(t, text, name.String())
	}
	for text, want := range map[string]string{
		"":                          "the name is empty",
		paramstest.SecretARNPrefix:  "the name is empty",
		paramstest.ARNPrefix + "/a": "the ARN is not a secret's",
		"app/db:1":                  "not one that Secrets Manager allows",
		"app/*":                     "not one that Secrets Manager allows",
		strings.Repeat("a", 520):    "not one that Secrets Manager allows",
		"app/../db":                 "a level that is ..",
	} {
		_, err := store.ParseSecretName(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestPrefixesMatchWholeLevels(t *testing.T) {
	const arn = paramstest.SecretARNPrefix
	for _, c := range []struct {
		request, prefix string
		under           bool
	}{
		{"app/db", "/", true},
		{"app/db:3", "/app/", true},
		{"app/db", "/app/db", true},
		{"app/db", "/app/db/", false},
		{"app2/db", "/app", false},
		{"/app/*", "/app/", true},
		{"/app/*", "/app/db", false},
		{paramstest.ARNPrefix + "/app/db", "/", false},
		{"app/db", paramstest.ARNPrefix + "/app", false},
		{"secret app/db stage=x", "app", true},
		{"secret app2/db", "app", false},
		{"secret app/db", "/", false},
		{"secret app/db", "*", true},
		{"secret " + arn + "app/db-a1B2c3", "*", true},
		{"secret /app/db", "app/", false},
		{"secret " + arn + "app/db-a1B2c3", "app/", false},
		{"secret " + arn + "app/db-a1B2c3", arn + "app/", true},
		// The six characters may as well be the end of another secret's name.
		{"secret " + arn + "app/db-backup", arn + "app/db", false},
	} {
		assert.Equal(t, c.under, paramstest.Request(t, c.request).IsUnder(c.prefix), "%s under %s", c.request, c.prefix)
	}
}

func TestAStarIsAPrefixOnlyByItself(t *testing.T) {
	require.NoError(t, store.CheckSecretPrefix("*"))
	require.Error(t, store.CheckSecretPrefix("app/*"))
}

func TestLengthsHaveLimits(t *testing.T) {
	const role = "arn:aws:iam::123456789012:role/"
	letters := func(count int) string { return strings.Repeat("a", count) }
	for limit, accepts := range map[int]func(length int) bool{
		100:  func(n int) bool { return store.IsLabel(letters(n)) },
		128:  func(n int) bool { return store.CheckProfile(letters(n)) == nil },
		256:  func(n int) bool { _, err := store.Name{}.AtStage(letters(n)); return err == nil },
		519:  func(n int) bool { _, err := store.ParseSecretName(letters(n)); return err == nil },
		2048: func(n int) bool { return store.CheckRole(role+letters(n-len(role))) == nil },
	} {
		assert.True(t, accepts(limit), limit)
		assert.False(t, accepts(limit+1), limit)
	}
}
