package lock_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/store/awsstore"
	"github.com/precast-krm/precast/internal/store/lock"
	"github.com/precast-krm/precast/internal/testing/paramstest"
)

const role = "arn:aws:iam::123456789012:role/reader"

func parse(t *testing.T, text string) *lock.Lock {
	t.Helper()
	l, err := lock.Parse("precast.lock", []byte(text))
	require.NoError(t, err)
	return l
}

func marshal(t *testing.T, l *lock.Lock) string {
	t.Helper()
	text, err := l.Marshal()
	require.NoError(t, err)
	return string(text)
}

// requests parses each text as paramstest does. One that starts with a question mark is optional.
func requests(t *testing.T, texts ...string) (all []store.Request) {
	t.Helper()
	for _, text := range texts {
		text, optional := strings.CutPrefix(text, "?")
		request := paramstest.Request(t, text)
		request.Optional = optional
		all = append(all, request)
	}
	return all
}

func update(t *testing.T, l *lock.Lock, moves lock.Moves, texts ...string) {
	t.Helper()
	stale := l.Stale(requests(t, texts...), moves)
	for request, newest := range (awsstore.AWS{VersionsOnly: true}).Fetch(t.Context(), stale) {
		require.NoError(t, l.Refresh(request, newest, moves))
	}
}

// refresh returns the changes, and takes the lock through its text, as a commit would.
func refresh(t *testing.T, l *lock.Lock, moves lock.Moves, texts ...string) []string {
	t.Helper()
	update(t, l, moves, texts...)
	changes := l.Changes()
	*l = *parse(t, marshal(t, l))
	return changes
}

func locked(t *testing.T, texts ...string) *lock.Lock {
	t.Helper()
	l := parse(t, "")
	refresh(t, l, lock.Moves{}, texts...)
	return l
}

func read(t *testing.T, l *lock.Lock, texts ...string) (answers []string) {
	t.Helper()
	for _, request := range requests(t, texts...) {
		fetched := awsstore.AWS{}.Fetch(t.Context(), l.Reads(request))
		answers = append(answers, paramstest.Answer(l.Result(request, fetched)))
	}
	return answers
}

func TestTheFormat(t *testing.T) {
	server := paramstest.Start(t)
	server.Put("/dir/b", "v", "live")
	server.Put("/dir/a", "v")
	id := server.PutSecret("app/db", "v")
	l := locked(t, "secret app/db", "?gone", "dir/b?label=live&region=us-east-1&role_arn="+role, "/dir/*", "dir/a:1")
	assert.Equal(t, "# The versions that precast reads. Change them with `precast lock`."+`
lockVersion: 1
entries:
- name: /dir/
  members:
  - name: /dir/a
    version: 1
    modified: "2026-01-01T00:00:01.125Z"
  - name: /dir/b
    version: 1
    modified: "2026-01-01T00:00:00.000Z"
  store: ssm
- name: /dir/b
  version: 1
  modified: "2026-01-01T00:00:00.000Z"
  store: ssm
  label: live
  region: us-east-1
  role: `+role+`
- name: /gone
  absent: true
  store: ssm
- name: app/db
  versionId: `+id+`
  store: secretsmanager
`, marshal(t, l))
}

func TestNothingMovesUntilAnUpdate(t *testing.T) {
	server := paramstest.Start(t)
	rotate := func(value string) {
		server.Put("/key", value, "live")
		server.Put("/dir/"+value, value)
		server.Put("/dir/both", value)
		server.PutSecret("key", value)
	}
	texts := []string{"key", "key:live", "/dir/*", "secret key", "secret key stage=AWSCURRENT"}
	rotate("old")
	l := locked(t, texts...)
	rotate("new")
	calls := len(server.Calls())
	assert.Empty(t, refresh(t, l, lock.Moves{}, texts...))
	assert.Len(t, server.Calls(), calls, "a complete lock needs no call")
	assert.Equal(t, []string{"old", "old", "old,old", "old", "old"}, read(t, l, texts...))

	assert.Len(t, refresh(t, l, lock.Moves{All: true}, texts...), 6)
	assert.Equal(t, []string{"new", "new", "new,new,old", "new", "new"}, read(t, l, texts...))
	assert.Empty(t, refresh(t, l, lock.Moves{All: true}, texts...))
}

func TestOnlyWhatLiesUnderAPrefixMoves(t *testing.T) {
	server := paramstest.Start(t)
	names := []string{"/a/key", "/a2/key", "/dir/x/key", "/dir/y/key"}
	putAll := func() {
		for _, name := range names {
			server.Put(name, "v")
		}
	}
	putAll()
	server.Put("/dir/x/dropped", "v")
	texts := []string{"a/key", "a2/key", "/dir/*"}
	l := locked(t, texts...)
	putAll()
	server.Delete("/dir/x/dropped")
	server.Put("/dir/x/added", "v")
	server.Put("/dir/y/added", "v")
	assert.Equal(t, []string{
		"~ parameter /a/key: version 1 -> version 2",
		"+ parameter /dir/x/added of path /dir: version 1",
		"- parameter /dir/x/dropped of path /dir: version 1",
		"~ parameter /dir/x/key of path /dir: version 1 -> version 2",
	}, refresh(t, l, lock.Moves{Under: []string{"/a", "/dir/x"}}, texts...))
}

func TestEachAccessHasItsOwnEntry(t *testing.T) {
	server := paramstest.Start(t)
	server.Put("/key", "v")
	l := locked(t, "key")
	for _, text := range []string{"key?region=us-east-1", "key?role_arn=" + role, "key?profile=p", "key:live", "/key/*"} {
		assert.Regexp(t, "^error: .* is not in precast.lock; run `precast lock`", read(t, l, text)[0], text)
	}
	assert.Contains(t, read(t, l, "secret /key")[0], "secret /key is not in precast.lock")
}

func TestAbsenceIsLockedToo(t *testing.T) {
	server := paramstest.Start(t)
	texts := []string{"?key", "?secret key"}
	l := locked(t, texts...)
	server.Put("/key", "v")
	server.PutSecret("key", "v")
	for _, answer := range read(t, l, texts...) {
		assert.Regexp(t, "^missing: precast.lock says", answer)
	}
	assert.Regexp(t, "^error: precast.lock says that parameter /key does not exist; once it does", read(t, l, "key")[0])
	assert.Equal(t, []string{"~ parameter /key: absent -> version 1"}, refresh(t, l, lock.Moves{}, "key", "?key"))

	refresh(t, l, lock.Moves{All: true}, texts...)
	assert.Equal(t, []string{"v", "v"}, read(t, l, texts...))
}

func TestNoDefaultStandsInForALockedValue(t *testing.T) {
	server := paramstest.Start(t)
	server.Put("/key", "v")
	server.PutSecret("key", "v")
	texts := []string{"?key", "?secret key"}
	l := locked(t, texts...)
	server.Delete("/key")
	server.Delete("key")
	for _, answer := range read(t, l, texts...) {
		assert.Regexp(t, "^error: .*key does not exist in eu-west-1.* it is locked in precast.lock", answer)
	}
}

func TestAParameterThatWasMadeAgainIsRefused(t *testing.T) {
	server := paramstest.Start(t)
	server.Put("/dir/key", "old")
	l := locked(t, "dir/key", "/dir/*")
	server.Delete("/dir/key")
	server.Put("/dir/key", "new")
	for _, answer := range read(t, l, "dir/key", "/dir/*") {
		assert.Regexp(t, "^error: .* was deleted and made again.*`precast lock --update --only /dir/key`$", answer)
	}
	assert.Contains(t, refresh(t, l, lock.Moves{Under: []string{"/dir/key"}}, "dir/key", "/dir/*"),
		"~ parameter /dir/key: version 1, of a parameter that was deleted and made again")
	assert.Equal(t, []string{"new", "new"}, read(t, l, "dir/key", "/dir/*"))
}

func TestAVersionThatAWSNoLongerKeeps(t *testing.T) {
	server := paramstest.Start(t)
	server.Put("/key", "old")
	server.PutSecret("key", "old")
	l := locked(t, "key", "secret key")
	server.Put("/key", "new")
	server.Forget("/key", 1)
	server.Delete("key")
	server.PutSecret("key", "new")
	for _, answer := range read(t, l, "key", "secret key") {
		assert.Regexp(t, "^error: .* with the version or label .* locked in .* `precast lock --update --only /?key`", answer)
	}
}

func TestASecretThatIsReadThroughParameterStoreCannotBeLocked(t *testing.T) {
	err := parse(t, "").Refresh(requests(t, "?aws/reference/secretsmanager/db")[0], store.Result{}, lock.Moves{})
	assert.ErrorContains(t, err, "to lock it, read the secret db from Secrets Manager")
}

func TestPruneKeepsWhatIsUsed(t *testing.T) {
	server := paramstest.Start(t)
	for _, name := range []string{"/kept", "/pinned", "/unused"} {
		server.Put(name, "v")
	}
	l := locked(t, "kept", "pinned", "unused")
	l.Prune(requests(t, "kept", "pinned:1"))
	assert.Equal(t, []string{"- parameter /pinned: version 1", "- parameter /unused: version 1"}, l.Changes())
}

func TestWriteReplacesTheFileAndLeavesNothingElse(t *testing.T) {
	dir := t.TempDir()
	l, err := lock.Read(filepath.Join(dir, "precast.lock"))
	require.NoError(t, err)
	require.NoError(t, l.Write())
	require.NoError(t, os.Link(l.Path, filepath.Join(dir, "held")))
	empty := marshal(t, l)

	paramstest.Start(t).Put("/key", "v")
	update(t, l, lock.Moves{}, "key")
	require.NoError(t, l.Write())
	files := map[string]string{}
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		require.NoError(t, err)
		files[entry.Name()] = string(text)
	}
	assert.Equal(t, map[string]string{"held": empty, "precast.lock": marshal(t, l)}, files)
}

func TestRunsThatOverlapBothTakeEffectOrOneSaysSo(t *testing.T) {
	server := paramstest.Start(t)
	for _, name := range []string{"/a", "/b", "/c", "/unused"} {
		server.Put(name, "old")
	}
	path := filepath.Join(t.TempDir(), "precast.lock")
	read := func() *lock.Lock {
		l, err := lock.Read(path)
		require.NoError(t, err)
		return l
	}
	start := read()
	update(t, start, lock.Moves{}, "a", "b", "unused")
	require.NoError(t, start.Write())
	server.Put("/a", "new")
	server.Put("/b", "new")

	var runs []*lock.Lock
	for _, name := range []string{"a", "a", "b", "c"} {
		run := read()
		update(t, run, lock.Moves{All: true}, name)
		runs = append(runs, run)
	}
	runs[0].Prune(requests(t, "a", "b"))
	late := read()
	var writes sync.WaitGroup
	for _, run := range runs {
		writes.Go(func() { assert.NoError(t, run.Write()) })
	}
	writes.Wait()
	newest := marshal(t, locked(t, "a", "b", "c"))
	assert.Equal(t, newest, marshal(t, read()))

	server.Put("/a", "newer")
	update(t, late, lock.Moves{All: true}, "a")
	require.ErrorContains(t, late.Write(), "another run changed the same entry")
	assert.Equal(t, newest, marshal(t, read()))
}

func TestALockedSecretThatWasRotatedIsAnError(t *testing.T) {
	server := paramstest.Start(t)
	names := []string{"secret same", "secret edited", "secret rotated"}
	server.Rotate("same", "locked")
	server.PutSecret("edited", "locked")
	server.Rotate("rotated", "locked")
	l := locked(t, names...)
	server.PutSecret("edited", "new")
	server.Rotate("rotated", "new")
	assert.Equal(t, []string{
		"locked", "locked",
		"error: secret rotated is rotated by Secrets Manager, so the password that is locked in precast.lock " +
			"has been replaced; move to the newest with `precast lock --update --only rotated`",
	}, read(t, l, names...))

	// A policy may allow only the current stage, and no more than reading.
	server.Refuse = func(call paramstest.Call) *paramstest.Error {
		if call.Stage != store.CurrentStage {
			return paramstest.Denied
		}
		return nil
	}
	answers := read(t, l, names...)
	assert.Equal(t, "locked", answers[0])
	assert.Regexp(t, "has changed since it was locked.* allow secretsmanager:DescribeSecret", answers[2])
	assert.Equal(t, []string{"new"}, paramstest.Fetch(t, awsstore.AWS{}, "secret rotated"))
}

func TestAnExternalIDIsSentAndNotLocked(t *testing.T) {
	server := paramstest.Start(t)
	server.Put("/key", "v")
	l := locked(t, "key?role_arn="+role)
	request := paramstest.Request(t, "key?role_arn="+role)
	request.ExternalID = "tenant-7"
	fetched := awsstore.AWS{}.Fetch(t.Context(), l.Reads(request))
	assert.Equal(t, "v", paramstest.Answer(l.Result(request, fetched)))
	assert.Equal(t, "tenant-7", server.Calls("AssumeRole")[1].ExternalID)
}
