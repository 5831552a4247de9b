package ssm

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/store"
)

var (
	listErrorPattern = regexp.MustCompile(
		`^item \d+ of /p (does not start with a valid key|has no value)[a-zA-Z ,;=_.-]+$`)
	keyPattern = regexp.MustCompile(`^[\w.-]{1,253}$`)
)

func FuzzListEntries(f *testing.F) {
	for _, text := range []string{
		"", "a,b,c", " a=1 ,, b= 2=3,a=4", "StringList=x", "=a", "a =1", "YQ==", "..a=1",
		"a=\xff\u00a0", "https://a,b",
	} {
		f.Add(text, false)
		f.Add(text, true)
	}
	f.Fuzz(func(t *testing.T, text string, secure bool) {
		kind := map[bool]store.Type{true: store.SecureString, false: store.StringList}[secure]
		entries, err := listValues(store.Parameter{Path: "/p", Type: kind, Value: secret.New(text)})
		if err != nil {
			require.Regexp(t, listErrorPattern, err.Error())
			require.Empty(t, entries)
			return
		}
		require.Equal(t, text, entries["StringList"].Reveal())
		items := map[string]bool{}
		for item := range strings.SplitSeq(text, ",") {
			item = strings.TrimSpace(item)
			items[item] = true
			if key, _, _ := strings.Cut(item, "="); item != "" {
				require.Contains(t, entries, key, "an item is lost")
			}
		}
		delete(entries, "StringList")
		for key, value := range entries {
			require.Regexp(t, keyPattern, key)
			require.True(t, items[key+"="+value.Reveal()] || items[key] && value.Len() == 0, "an entry is no item")
			require.False(t, secure && strings.Trim(value.Reveal(), "=") == "", "a whole item of a SecureString is a key")
		}
	})
}
