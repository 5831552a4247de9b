package lock_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/store/lock"
	"github.com/precast-krm/precast/internal/testing/paramstest"
)

const start = "lockVersion: 1\nentries:\n"

func entry(fields string) string { return start + "- {store: ssm, " + fields + "}\n" }

func member(fields string) string { return entry("name: /dir/, members: [{" + fields + "}]") }

var faulty = map[string]string{
	"- Name: /a\n  Value: b":                   "has no lockVersion",
	"lockVersion: 2\nnew: true":                "reads only lockVersion 1; upgrade it",
	start + "---\n" + start:                    "a lock is one document",
	start + "<<<<<<< HEAD\n=======\n>>>>>>> x": "line 3: this is a merge conflict",
	start + "-":                      "the store is unknown",
	start + "- {store: s3, name: a}": "the store is unknown",

	start + "- {store: secretsmanager, name: a, version: 1}":              "lacks a valid version",
	entry("name: /a, version: 1") + "- {store: ssm, name: a, version: 2}": "line 4: parameter /a is locked twice",
	member("name: '" + paramstest.ARNPrefix + "/dir/a', version: 1"):      "not a plain name under",
	entry("name: /a, versionId: " + strings.Repeat("a", 32)):              "lacks a valid version",

	entry("name: /a"):                                "lacks a valid version",
	entry("name: /a, version: -1"):                   "lacks a valid version",
	entry("name: /a, version: live"):                 "must be a number",
	entry("name: /a, version: 1, version: 2"):        "entries[0].version",
	entry("name: /a, version: 1, value: x"):          "unknown field",
	entry("name: /a, version: 1, absent: true"):      "both absent and locked",
	entry("name: /a, version: 1, modified: today"):   "has a time that is not",
	entry("name: '/a:2', version: 1"):                "not one that precast writes",
	entry("name: /a, version: 1, label: '2'"):        "not one that precast writes",
	entry("name: /a/../b, version: 1"):               "empty, . or ..",
	entry("name: /a, version: 1, region: a.example"): "not a region's name",
	entry("name: /a, version: 1, role: admin"):       "not a role's ARN",
	entry(`name: /a, version: 1, profile: "a\nb"`):   "not a profile's name",
	entry("name: /a, members: [{name: /a/b}]"):       "has members, but is no path",
	entry("name: /dir/, members: []"):                "needs members",
	entry("name: /dir/, absent: true"):               "needs members",

	member("name: /other/a, version: 1"):                           "not a plain name under",
	member("name: /dir2/a, version: 1"):                            "not a plain name under",
	member("name: /dir, version: 1"):                               "not a plain name under",
	member("name: /dir/../a, version: 1"):                          "not a plain name under",
	member("name: '/dir/a:live', version: 1"):                      "not a plain name under",
	member("name: /dir/a"):                                         "lacks a valid version",
	member("name: /dir/a, version: 1}, {name: /dir/a, version: 2"): "twice",
}

func TestFaults(t *testing.T) {
	for text, want := range faulty {
		l, faults := lock.Parse("precast.lock", []byte(text))
		assert.Nil(t, l, text)
		assert.Contains(t, fmt.Sprint(faults), want, text)
	}
}

func TestALockAsEditorsSaveIt(t *testing.T) {
	clean := marshal(t, parse(t, entry(`name: /a, version: 3, modified: "2026-01-01T00:00:01.125Z"`)))
	for name, text := range map[string]string{
		"CRLF and a BOM":    "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"document markers":  "---\n" + clean + "---\n",
		"another time zone": strings.ReplaceAll(clean, "00:00:01.125Z", "05:30:01.125+05:30"),
		"no quotes":         strings.ReplaceAll(clean, `"`, ""),
	} {
		assert.Equal(t, clean, marshal(t, parse(t, text)), name)
	}
}

func FuzzParse(f *testing.F) {
	for text := range faulty {
		f.Add(text)
	}
	f.Add(member(`name: /dir/a, version: 1, modified: "2026-01-01T00:00:01.125Z"`))
	f.Add(entry("name: a, label: live, absent: true, region: eu-west-1, profile: p, role: '" + role + "'"))
	f.Add(start + "- {store: secretsmanager, name: a, label: b, versionId: " + strings.Repeat("a", 32) + "}")
	f.Fuzz(func(t *testing.T, text string) {
		l, faults := lock.Parse("precast.lock", []byte(text))
		if faults != nil {
			return
		}
		written := marshal(t, l)
		again := parse(t, written)
		require.Equal(t, written, marshal(t, again))
		require.Empty(t, again.ChangesSince(l))
		for _, read := range l.Reads(paramstest.Request(t, "/dir/*")) {
			require.Regexp(t, `^/dir(/[\w.-]+)+:[1-9][0-9]*$`, read.Name.String())
			require.NotContains(t, read.Name.Path()+"/", "/../")
		}
	})
}

func TestTheManualsSampleIsWrittenBackAsItIs(t *testing.T) {
	text, err := os.ReadFile("testdata/precast.lock")
	require.NoError(t, err)
	assert.Equal(t, string(text), marshal(t, parse(t, string(text))))
}
