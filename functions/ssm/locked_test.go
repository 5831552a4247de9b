package ssm_test

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/functions/ssm"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/store/lock"
	"github.com/precast-krm/precast/internal/testing/paramstest"
	"github.com/precast-krm/precast/internal/testing/rendertest"
	"github.com/precast-krm/precast/internal/testing/sealtest"
)

const (
	lockSetting = "ssm: {region: " + paramstest.Region + ", lockFile: precast.lock}\n"
	underLock   = sealing + lockSetting
)

var update = ssm.LockOptions{Moves: lock.Moves{All: true}}

// checkout is a folder that keeps its lock from one command to the next. No
// command may show a value, and the lock may hold none.
type checkout string

func newCheckout(t *testing.T, input, spec string) checkout {
	t.Helper()
	return checkout(rendertest.Write(t, certificate(), rendertest.Settings(spec),
		rendertest.File{Path: "input.yaml", Text: input}))
}

func (c checkout) path(name string) string { return filepath.Join(string(c), name) }

func (c checkout) write(t *testing.T, file rendertest.File) {
	t.Helper()
	require.NoError(t, os.WriteFile(c.path(file.Path), []byte(file.Text), 0o600))
}

func (c checkout) options() render.Options {
	return render.Options{Paths: []string{c.path("input.yaml")}}
}

func (c checkout) render(t *testing.T) rendertest.Result {
	t.Helper()
	result := rendertest.RunIn(t, string(c), c.options())
	assertNoLeak(t, result.Output+result.Messages, marker, seed)
	return result
}

// tryLock returns the changes and the findings.
func (c checkout) tryLock(t *testing.T, plan ssm.LockOptions) (changes []string, messages string) {
	t.Helper()
	var files []*lock.Lock
	renders, findings := render.Reads(t.Context(), render.Apart(c.options()), nil)
	if len(findings) == 0 {
		files, findings = ssm.Lock(t.Context(), renders, plan)
	}
	for _, file := range files {
		require.NoError(t, file.Write())
		text, err := os.ReadFile(file.Path)
		require.NoError(t, err)
		assertNoLeak(t, string(text), marker, seed)
		changes = append(changes, file.Changes()...)
	}
	for _, finding := range findings {
		messages += finding.String() + "\n"
	}
	assertNoLeak(t, strings.Join(changes, "\n")+messages, marker, seed)
	return changes, messages
}

func (c checkout) lock(t *testing.T, plan ssm.LockOptions) []string {
	t.Helper()
	changes, messages := c.tryLock(t, plan)
	require.Empty(t, messages)
	return changes
}

func newLockedCheckout(t *testing.T, input, spec string) checkout {
	t.Helper()
	c := newCheckout(t, input, spec)
	c.lock(t, ssm.LockOptions{})
	return c
}

// everyKindOfRead is the Secret s, and putEverything stores a version of all that it needs.
var everyKindOfRead = annotated("/dir", "Directory", "", `stringData:
  parameter: ref+awsssm://key
  pinned: ref+awsssm://key?version=1
  assumed: ref+awsssm://other?role_arn=`+roleARN+`reader
  secret: ref+awssecrets://key
  optional: ref+awsssm://late?optional=true`)

func putEverything(server *paramstest.Server, suffix string) {
	for _, name := range []string{"/key", "/other", "/dir/member"} {
		server.Put(name, marker+suffix)
	}
	server.PutSecret("key", marker+suffix)
}

func TestARenderDependsOnTheLockAlone(t *testing.T) {
	server := serve(t, nil)
	putEverything(server, "old")
	c := newLockedCheckout(t, everyKindOfRead, underLock)
	before := requireClean(t, c.render(t))

	putEverything(server, "new")
	server.Put("/late", marker+"new")
	server.Put("/dir/added", marker+"new")
	server.Put(seedName, seed+"new")
	assert.Equal(t, before.Output, c.render(t).Output)

	assert.Len(t, c.lock(t, update), 7)
	const fresh = marker + "new"
	assert.Equal(t, map[string]string{
		"parameter": fresh, "pinned": marker + "old", "assumed": fresh, "secret": fresh, "optional": fresh,
		"member": fresh, "added": fresh,
	}, entries(unseal(t, requireClean(t, c.render(t)), "s")))
}

func TestLockingDecryptsNothing(t *testing.T) {
	server := serve(t, nil)
	putEverything(server, "")
	newLockedCheckout(t, everyKindOfRead, underLock)
	assert.Len(t, server.Calls("DescribeSecret"), 1)
	for _, call := range server.Calls() {
		assert.True(t, call.Undecrypted || call.Action == "DescribeSecret" || call.Action == "AssumeRole", call)
	}
}

func TestANameThatIsNotLockedFailsBeforeAnyCall(t *testing.T) {
	server := serve(t, store{"/key": marker, "/new": marker})
	c := newLockedCheckout(t, referring("ref+awsssm://key"), underLock)
	calls := len(server.Calls())
	c.write(t, rendertest.File{Path: "input.yaml", Text: referring("ref+awsssm://key ref+awsssm://new?default=x")})
	assertOnlyError(t, c.render(t),
		"stringData[k]: parameter /new in eu-west-1 is not in precast.lock; run `precast lock`")
	assert.Len(t, server.Calls(), calls)
}

func TestAConfigMapsParametersAreLockedToo(t *testing.T) {
	server := paramstest.Start(t)
	server.PutAs("String", "/config/host", "old.example")
	c := newLockedCheckout(t,
		"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata: {host: 'ref+awsssm://config/host'}",
		sealing+"ssm: {lockFile: precast.lock, plain: [/config/]}")
	server.PutAs("String", "/config/host", "new.example")
	assert.Contains(t, requireClean(t, c.render(t)).Output, "old.example")
	assert.Equal(t, []string{"~ parameter /config/host: version 1 -> version 2"}, c.lock(t, update))
	assert.Contains(t, requireClean(t, c.render(t)).Output, "new.example")
}

func TestALockCannotWidenWhatIsRead(t *testing.T) {
	server := share(t, usualLimits)
	c := newCheckout(t, annotated("/apps/web", "Directory", "", ""), lockSetting)
	for _, member := range []string{"/apps/pay/key", seedName, "/apps/web/../pay/key", "/apps/web2/key"} {
		c.write(t, rendertest.File{Path: "precast.lock", Text: "lockVersion: 1\nentries:\n" +
			"- {name: /apps/web/, store: ssm, region: eu-west-1, members: [{name: " + member + ", version: 1}]}"})
		assertOnlyError(t, c.render(t), "precast.lock:3: error: this entry is not one that precast writes")
	}
	// An entry for a path does not let a Secret read it.
	c.write(t, rendertest.File{Path: "precast.lock", Text: "lockVersion: 1\nentries:\n" +
		"- {name: /apps/, store: ssm, region: eu-west-1, members: [{name: /apps/web/key, version: 1}]}"})
	c.write(t, rendertest.File{Path: "input.yaml", Text: annotated("/apps", "Directory", "", "")})
	assertOnlyError(t, c.render(t), "limits.parameters does not allow /apps")
	assert.Empty(t, server.Calls())
}

func TestTheSharedFilesSeedIsNeverLocked(t *testing.T) {
	server := share(t, usualLimits)
	c := newCheckout(t, referring("ref+awsssm://apps/web/key"), lockSetting)
	assert.Equal(t, []string{"+ parameter /apps/web/key in eu-west-1: version 1"}, c.lock(t, update))
	before := requireClean(t, c.render(t)).Output

	server.Put(seedName, seed+"new")
	text, err := os.ReadFile(c.path("precast.lock"))
	require.NoError(t, err)
	c.write(t, rendertest.File{
		Path: "precast.lock", Text: string(text) + "- {name: " + seedName + ", version: 1, store: ssm, region: eu-west-1}",
	})
	assert.NotEqual(t, before, requireClean(t, c.render(t)).Output)
}

func TestAnOfflineRenderNoticesAMovedLock(t *testing.T) {
	server := serve(t, store{"/key": marker})
	input := referring("ref+awsssm://key")
	c := newLockedCheckout(t, input, underLock)
	online := requireClean(t, c.render(t)).Output
	c.write(t, rendertest.File{Path: "input.yaml", Text: online + input})
	c.write(t, rendertest.Settings(sealing+"ssm: {offline: true, region: eu-west-1, lockFile: precast.lock}"))
	assert.Equal(t, online, requireClean(t, c.render(t)).Output)

	server.Put("/key", marker+"new")
	c.lock(t, update)
	assertOnlyError(t, c.render(t), "ssm.offline is set")
}

func TestFactsHaveTheLockedVersions(t *testing.T) {
	server := serve(t, nil)
	putEverything(server, "")
	putEverything(server, "")
	id := server.PutSecret("key", marker)
	c := newCheckout(t, everyKindOfRead, underLock)
	c.lock(t, update)
	options := c.options()
	options.Mode = krm.Describe
	calls := len(server.Calls())
	result := render.Paths(t.Context(), options)
	require.False(t, result.Failed, result.Findings)
	require.Len(t, server.Calls(), calls)
	var parameters []any
	for _, fact := range append(result.Families[0].Facts(nil), result.Facts...) {
		if fact.Row != nil && fact.Row().List == "parameters" {
			parameters = append(parameters, fact.Row().Fields)
		}
	}
	text, err := json.Marshal(parameters)
	require.NoError(t, err)
	facts := regexp.MustCompile(`,"region":"[^"]+"`).ReplaceAllString(string(text), "")
	assert.JSONEq(t, `[
		{"store": "ssm", "name": "/dir", "directory": true, "locked": true, "members": {"/dir/member": "2"}},
		{"store": "ssm", "name": "/key", "version": "2", "locked": true},
		{"store": "ssm", "name": "/key", "version": "1"},
		{"store": "ssm", "name": "/other", "version": "2", "locked": true, "role": "`+roleARN+`reader"},
		{"store": "secretsmanager", "name": "key", "version": "`+id+`", "locked": true},
		{"store": "ssm", "name": "/late", "version": "absent", "locked": true},
		{"store": "ssm", "name": "`+seedName+`", "version": "1", "locked": true}]`, facts)
}

func TestACheckNotesACertificateThatExpiresSoon(t *testing.T) {
	serve(t, store{"/key": marker})
	c := newLockedCheckout(t, referring("ref+awsssm://key"), underLock)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	const day = 24 * time.Hour
	for left, want := range map[time.Duration]string{
		31 * day: "^$", 29 * day: "^note: .* is valid until ", -day: "^note: .* is valid until ",
	} {
		text := sealtest.Certify(key, time.Now().Add(left))
		c.write(t, rendertest.File{Path: "cert.pem", Text: text})
		_, messages := c.tryLock(t, ssm.LockOptions{CheckCertificate: true})
		assert.Regexp(t, want, messages)
		assert.NotContains(t, messages, "error")
	}
}

func TestCallCountsUnderALock(t *testing.T) {
	parameters := store{}
	var input strings.Builder
	for i := range 1000 {
		name := fmt.Sprint("/p", i)
		parameters[name] = marker
		input.WriteString(secretYAML(fmt.Sprint("name: s", i), "stringData: {k: 'ref+awsssm://"+name+"'}"))
	}
	server := serve(t, parameters)
	c := newLockedCheckout(t, input.String(), underLock)
	assert.Len(t, server.Calls(), 101, "to lock them and the seed")
	assert.Len(t, requireClean(t, c.render(t)).Objects, 1000)
	assert.Len(t, server.Calls(), 2*101)
}

func TestManySecretsOnOnePathReadItOnce(t *testing.T) {
	var input strings.Builder
	for i := range 50 {
		path := []string{"/dir", "/dir/"}[i%2]
		input.WriteString(strings.Replace(annotated(path, "Directory", "", ""), "name: s", fmt.Sprint("name: s", i), 1))
	}
	reads := func(server *paramstest.Server) (reads []string) {
		for _, call := range server.Calls() {
			reads = append(reads, strings.Join(call.Names, " "))
		}
		return reads
	}
	parameters := store{"/dir/a": marker, "/dir/b": marker}

	server := serve(t, parameters)
	assert.Len(t, requireClean(t, renderFromAWS(t, input.String())).Objects, 50)
	assert.ElementsMatch(t, []string{"/dir", seedName}, reads(server))

	server = serve(t, parameters)
	assert.Len(t, requireClean(t, newLockedCheckout(t, input.String(), underLock).render(t)).Objects, 50)
	assert.ElementsMatch(t, []string{"/dir", seedName, "/dir/a:1 /dir/b:1 " + seedName + ":1"}, reads(server))
}

// enforced returns policies as the fake takes them, by way of the JSON that users get.
func enforced(t *testing.T, policies map[string]ssm.Policy) (converted map[string]paramstest.Policy) {
	t.Helper()
	text, err := json.Marshal(policies)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &converted))
	converted[""] = converted[ssm.DefaultIdentity]
	delete(converted, ssm.DefaultIdentity)
	return converted
}

func TestThePrintedPolicyIsEnoughAndAllNeeded(t *testing.T) {
	for name, c := range map[string]struct {
		spec       string
		forLock    bool
		statements int
	}{
		"a render":        {sealing + "ssm: {region: " + paramstest.Region + "}", false, 6},
		"a locked render": {underLock, false, 6},
		"an update":       {underLock, true, 6},
	} {
		t.Run(name, func(t *testing.T) {
			server := serve(t, nil)
			putEverything(server, "")
			dir := newCheckout(t, everyKindOfRead, c.spec)
			wanted := ssm.PolicyOptions{Account: paramstest.Account, ForLock: c.forLock}
			renders, _ := render.Reads(t.Context(), render.Apart(dir.options()), nil)
			policies, _ := ssm.Policies(renders, wanted)
			require.Empty(t, server.Calls())
			dir.tryLock(t, update)
			server.PutSecret("key", marker)
			run := func(granted map[string]paramstest.Policy) string {
				server.Enforce(granted)
				if c.forLock {
					_, messages := dir.tryLock(t, update)
					return messages
				}
				return dir.render(t).Messages
			}
			assert.Empty(t, run(enforced(t, policies)))

			removed := 0
			for identity, policy := range enforced(t, policies) {
				for i, statement := range policy.Statement {
					fewer := enforced(t, policies)
					fewer[identity] = paramstest.Policy{Statement: slices.Delete(fewer[identity].Statement, i, i+1)}
					assert.Contains(t, run(fewer), statement.Action, "%q needs no %s", identity, statement.Action)
					removed++
				}
			}
			assert.Equal(t, c.statements, removed)
		})
	}
}
