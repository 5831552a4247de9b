//go:build e2e

package node

import (
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/precast-krm/precast/e2e/harness"
	"github.com/precast-krm/precast/internal/testing/sealtest"
)

// The parameters' first values, which testdata/released.txtar has sealed too.
const (
	firstPassword = "first-password"
	token         = "api-token"
	seed          = "a-seed-for-tests-that-protects-nothing"
)

// foreignKey is one that the node's controller does not have.
var foreignKey = sync.OnceValue(func() *sealtest.Key { return sealtest.NewKey(2048) })

// platform is a Git repository with the environment prod, and what deploys it to the node.
type platform struct {
	*node
	checkout

	// name is also its gateway's, and shop and site are its namespaces.
	name, shop, site string
	// address is its onion service's.
	address string

	moto     *harness.Moto
	server   harness.GitServer
	deployer deployer
	// installed has the deployer's own objects.
	installed string
}

var sharedParameters harness.Shared[*harness.Moto]

// newPlatform makes the test parallel, and returns an empty repository.
func newPlatform(t *testing.T, name string, newDeployer func(*testing.T, *platform) deployer) *platform {
	t.Helper()
	n, _ := start(t)
	p := &platform{node: n, name: name, shop: name + "-shop", site: name + "-site", server: harness.StartGitServer(t)}
	p.moto = sharedParameters.Get(t, func(tb testing.TB) *harness.Moto {
		tb.Helper()
		moto := harness.StartMoto(tb)
		moto.Put(tb, "/precast/prod/seal-seed", seed)
		return moto
	})
	p.moto.Put(t, "/prod/"+p.shop+"/password", firstPassword)
	p.moto.Put(t, "/prod/"+p.site+"/token", token)
	p.checkout = checkout{t.TempDir(), p.moto.Env}
	p.git(t, "init", "--initial-branch=main")
	sharedJoinedTor.Get(t, importJoinedTor)
	startOutsideHost(t, name+".example.com", 80, "outside")
	p.deployer = newDeployer(t, p)
	t.Cleanup(func() { p.remove(t) })
	return p
}

// remove takes the deployer's objects away first, or it would bring the pods back.
func (p *platform) remove(t *testing.T) {
	t.Helper()
	if t.Failed() {
		p.logPods(t, p.shop)
		p.logPods(t, p.site)
	}
	uninstall := p.KubectlCommand("delete", "--wait=false", "-f", "-")
	uninstall.Stdin = p.installed
	uninstall.MustRun(t)
	p.Kubectl(t, "delete", "--wait=false", "--ignore-not-found", "-n", gatewayNamespace,
		"namespace/"+p.shop, "namespace/"+p.site, "externalservice/"+p.name, "deployment/"+p.name)
}

// joinedTorImage joins the private Tor network by itself, so that a stored manifest need not know that network.
const joinedTorImage = "tor-joined:local"

var sharedJoinedTor harness.Shared[bool]

func importJoinedTor(tb testing.TB) bool {
	tb.Helper()
	const wrapper = `#!/bin/sh
[ "$1" != --defaults-torrc ] || shift 2
exec /bin/tor --defaults-torrc /etc/join.torrc "$@"
`
	root := newRoot(tb, "tor")
	require.NoError(tb, os.WriteFile(filepath.Join(root, "etc/join.torrc"), []byte(torNetwork(tb).Join), 0o644))
	require.NoError(tb, os.MkdirAll(filepath.Join(root, "usr/bin"), 0o755))
	require.NoError(tb, os.WriteFile(filepath.Join(root, "usr/bin/tor"), []byte(wrapper), 0o755))
	importImage(tb, joinedTorImage, root, "{}")
	return true
}

func (p *platform) read(t *testing.T, name string) string {
	t.Helper()
	return readFile(t, filepath.Join(p.dir, name))
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func (p *platform) write(t *testing.T, name, text string) {
	t.Helper()
	require.NoError(t, os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o644))
}

// commit renders, unless the deployer does, and pushes all that has changed.
func (p *platform) commit(t *testing.T, message string) {
	t.Helper()
	if !p.deployer.renders() {
		p.precast(t, "render", "--all")
	}
	p.git(t, "add", "--all")
	p.git(t, "commit", "--message", message)
	p.push(t)
}

func (p *platform) push(t *testing.T) {
	t.Helper()
	p.git(t, "push", p.server.URL, "main")
}

func (p *platform) head(t *testing.T) string {
	t.Helper()
	return p.git(t, "rev-parse", "HEAD")
}

func (p *platform) rotate(t *testing.T, password string) {
	t.Helper()
	p.moto.Put(t, "/prod/"+p.shop+"/password", password)
	p.precast(t, "lock", "--all", "--update")
	p.commit(t, "Rotate the password")
}

// awaitHealthy tells the deployer of the last commit, and waits until that is deployed.
func (p *platform) awaitHealthy(t *testing.T) {
	t.Helper()
	revision := p.head(t)
	p.deployer.notify(t)
	await(t, "the app to be healthy", func() error { return p.deployer.healthy(t, revision) })
}

func (p *platform) get(t *testing.T, namespace, name string, into client.Object) {
	t.Helper()
	require.NoError(t, p.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, into))
}

// list returns a namespace's objects of the kinds, which commas separate.
func (p *platform) list(t *testing.T, kinds, namespace string) []unstructured.Unstructured {
	t.Helper()
	var list unstructured.UnstructuredList
	require.NoError(t, list.UnmarshalJSON([]byte(p.Kubectl(t, "get", kinds, "-n", namespace, "-o", "json"))))
	return list.Items
}

func (p *platform) shopURL(t *testing.T) string {
	t.Helper()
	var service corev1.Service
	p.get(t, p.shop, "shop", &service)
	return "http://" + service.Spec.ClusterIP + ":8080/"
}

// await polls until check returns nil. A sync waits for several controllers in turn, so it has longer than most.
func await(t *testing.T, what string, check func() error) {
	t.Helper()
	deadline := time.Now().Add(2 * harness.Patience)
	for err := check(); err != nil; err = check() {
		require.True(t, time.Now().Before(deadline), "gave up waiting for %s: %v", what, err)
		time.Sleep(time.Second)
	}
}

// fetchPage returns a page, or the error's text. Each call makes a new connection.
func fetchPage(url string) string {
	browser := http.Client{Timeout: time.Minute, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := browser.Get(url)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if err != nil {
		return err.Error()
	}
	return string(page)
}

// shopper calls the shop without a break.
type shopper struct {
	cancel context.CancelFunc
	mutex  sync.Mutex
	// answers has each page or error once, in the order of their first sight.
	answers []string
}

// start returns once the first call has worked, since kube-proxy learns of a Service late.
func (v *shopper) start(t *testing.T, url string) {
	t.Helper()
	await(t, "the shop's Service", func() error { return same([]string{firstPassword}, []string{fetchPage(url)}) })
	var ctx context.Context
	ctx, v.cancel = context.WithCancel(context.WithoutCancel(t.Context()))
	v.answers = []string{firstPassword}
	go func() {
		for ctx.Err() == nil {
			answer := fetchPage(url)
			v.mutex.Lock()
			if !slices.Contains(v.answers, answer) {
				v.answers = append(v.answers, answer)
			}
			v.mutex.Unlock()
			time.Sleep(harness.PollInterval)
		}
	}()
}

func (v *shopper) stop() {
	if v.cancel != nil {
		v.cancel()
	}
}

// requireOnly requires that the shopper has seen these pages, and nothing else.
func (v *shopper) requireOnly(t *testing.T, pages ...string) {
	t.Helper()
	var answers []string
	harness.WaitFor(t, "the shopper to see each page", func() bool {
		v.mutex.Lock()
		defer v.mutex.Unlock()
		answers = slices.Clone(v.answers)
		return len(answers) >= len(pages)
	})
	require.Equal(t, pages, answers)
}
