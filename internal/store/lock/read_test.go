package lock_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/store/lock"
	"github.com/precast-krm/precast/internal/testing/paramstest"
)

const (
	start   = "lockVersion: 1\nentries:\n"
	damaged = "line 3: this entry is not one that precast writes; restore the file"
)

func entry(fields string) string { return start + "- {store: ssm, " + fields + "}\n" }

func member(fields string) string { return entry("name: /dir/, members: [{" + fields + "}]") }

var faulty = map[string]string{
	"- Name: /a\n  Value: b":                   "has no lockVersion",
	"lockVersion: 2\nnew: true":                "reads only lockVersion 1; upgrade it",
	start + "---\n" + start:                    "a lock is one document",
	start + "<<<<<<< HEAD\n=======\n>>>>>>> x": "line 3: this is a merge conflict",
	start + "-":                      damaged,
	start + "- {store: s3, name: a}": damaged,

	start + "- {store: secretsmanager, name: a, version: 1}":              damaged,
	entry("name: /a, version: 1") + "- {store: ssm, name: a, version: 2}": "line 4: parameter /a is locked twice",
	member("name: '" + paramstest.ARNPrefix + "/dir/a', version: 1"):      damaged,
	entry("name: /a, versionId: " + strings.Repeat("a", 32)):              damaged,

	entry("name: /a"):                                damaged,
	entry("name: /a, version: -1"):                   damaged,
	entry("name: /a, version: live"):                 "must be a number",
	entry("name: /a, version: 1, version: 2"):        "entries[0].version",
	entry("name: /a, version: 1, value: x"):          "unknown field",
	entry("name: /a, version: 1, absent: true"):      damaged,
	entry("name: /a, version: 1, modified: today"):   damaged,
	entry("name: '/a:2', version: 1"):                damaged,
	entry("name: /a, version: 1, label: '2'"):        damaged,
	entry("name: '/a:live', version: 1"):             damaged,
	entry("name: '/a:x', version: 1, label: x"):      damaged,
	entry("name: /a, version: 1, label: 'x:'"):       damaged,
	entry("name: /a/../b, version: 1"):               damaged,
	entry("name: /a, version: 1, region: a.example"): damaged,
	entry("name: /a, version: 1, role: admin"):       damaged,
	entry(`name: /a, version: 1, profile: "a\nb"`):   damaged,
	entry("name: /a, members: [{name: /a/b}]"):       damaged,
	entry("name: /dir/, members: []"):                damaged,
	entry("name: /dir/, absent: true"):               damaged,

	member("name: /other/a, version: 1"):                           damaged,
	member("name: /dir2/a, version: 1"):                            damaged,
	member("name: /dir, version: 1"):                               damaged,
	member("name: /dir/../a, version: 1"):                          damaged,
	member("name: '/dir/a:live', version: 1"):                      damaged,
	member("name: /dir/a"):                                         damaged,
	member("name: /dir/a, version: 1}, {name: /dir/a, version: 2"): damaged,
}

func TestFaults(t *testing.T) {
	for text, want := range faulty {
		l, err := lock.Parse("precast.lock", []byte(text))
		assert.Nil(t, l, text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestALockOfTooManyValuesIsRefusedUnparsed(t *testing.T) {
	_, err := lock.Parse("precast.lock", []byte(start+"- ["+strings.Repeat("1,", 1_000_000)+"]"))
	assert.ErrorContains(t, err, "more values than the limit")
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
		l, err := lock.Parse("precast.lock", []byte(text))
		if err != nil {
			return
		}
		written := marshal(t, l)
		again := parse(t, written)
		require.Equal(t, written, marshal(t, again))
		require.Equal(t, l, again)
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
