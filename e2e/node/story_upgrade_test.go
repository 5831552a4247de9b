//go:build e2e

package node

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/precast-krm/precast/e2e/harness"
)

// released returns a folder of testdata/released.txtar, which the first release wrote.
func released(tb testing.TB, folder string) fs.FS {
	tb.Helper()
	archive, err := txtar.ParseFile("testdata/released.txtar")
	require.NoError(tb, err)
	all, err := txtar.FS(archive)
	require.NoError(tb, err)
	files, err := fs.Sub(all, folder)
	require.NoError(tb, err)
	return files
}

// addReleasedKey gives the Sealed Secrets controller the key that the first release sealed for.
func (n *node) addReleasedKey(tb testing.TB) {
	tb.Helper()
	key := released(tb, "key")
	certificate, err := fs.ReadFile(key, "cert.pem")
	require.NoError(tb, err)
	private, err := fs.ReadFile(key, "key.pem")
	require.NoError(tb, err)
	n.AddSealingKey(tb, "released-key", string(certificate), string(private))
}

func TestAnUpgradeFromTheFirstReleaseLosesNothing(t *testing.T) {
	t.Parallel()
	for name, newDeployer := range deployers {
		t.Run(name, func(t *testing.T) {
			p := newPlatform(t, "old-"+name, newDeployer)
			upgradeSidecar := p.deployReleased(t)
			before := p.valuables(t)
			pods := p.readyShopPods(t)
			var v shopper
			t.Cleanup(v.stop)
			v.start(t, p.shopURL(t))

			p.followTheChangelog(t, upgradeSidecar)
			p.awaitHealthy(t)
			p.deployer.requireNoDrift(t)

			assert.Subset(t, p.valuables(t), before)
			assert.Equal(t, firstPassword, string(harness.Unsealed(t, p.Cluster, p.shop, "database").Data["PASSWORD"]))
			assert.Equal(t, pods, p.readyShopPods(t), "the shop had no reason to restart")
			v.requireOnly(t, firstPassword)
		})
	}
}

// deployReleased deploys a repository as the first release left it. Until the returned function is called, the
// plugin prints what that release's did.
func (p *platform) deployReleased(t *testing.T) (upgradeSidecar func()) {
	t.Helper()
	require.NoError(t, os.CopyFS(p.dir, released(t, p.name)))
	// moto has the same values as then, but cannot give them the same dates.
	const lock = "envs/prod/precast.lock"
	p.write(t, lock, regexp.MustCompile(`  modified: .*\n`).ReplaceAllString(p.read(t, lock), ""))
	p.git(t, "add", "--all")
	p.git(t, "commit", "--message=Add the apps")
	p.push(t)
	p.deployer.sealFor(t, p.read(t, "envs/prod/cert.pem"))

	upgradeSidecar = func() {}
	if app, isPlugin := p.deployer.(pluginApp); isPlugin {
		old := filepath.Join(app.sidecar, "precast")
		require.NoError(t, os.WriteFile(old, []byte("#!/bin/sh\nexec cat ../../plugin-output.yaml\n"), 0o755))
		upgradeSidecar = func() { require.NoError(t, os.Remove(old)) }
	}
	p.deployer.start(t)
	p.awaitHealthy(t)
	p.requireServing(t, firstPassword)
	return upgradeSidecar
}

// followTheChangelog takes those of its steps that concern this repository.
func (p *platform) followTheChangelog(t *testing.T, upgradeSidecar func()) {
	t.Helper()
	const annotations = "  annotations:\n"
	const public = annotations + "    precast.dev/private: \"false\"\n"
	p.write(t, "apps/onion.yaml", strings.Replace(p.read(t, "apps/onion.yaml"), annotations, public, 1))
	p.write(t, "precast.yaml", p.read(t, "precast.yaml")+"  environments: [envs/*]\n  output: rendered/{env}\n")
	upgradeSidecar()
	p.commit(t, "Upgrade precast")
}

// valuables returns what an upgrade must not lose or replace, by kind and name.
func (p *platform) valuables(t *testing.T) map[string][]any {
	t.Helper()
	kept := map[string][]string{
		"Secret": {"data"}, "Service": {"spec", "clusterIP"}, "OnionService": {"status", "hostname"},
	}
	objects := p.list(t, "secrets,services,onionservices", p.site)
	objects = append(objects, p.list(t, "secrets,services", p.shop)...)
	for _, service := range p.list(t, "services", gatewayNamespace) {
		if service.GetName() == p.name {
			objects = append(objects, service)
		}
	}
	valuables := map[string][]any{}
	for _, o := range objects {
		value, _, err := unstructured.NestedFieldNoCopy(o.Object, kept[o.GetKind()]...)
		require.NoError(t, err)
		require.NotEmpty(t, value, o.GetName())
		valuables[o.GetKind()+" "+o.GetName()] = []any{o.GetUID(), value}
	}
	for _, name := range []string{"Secret api", "Secret site-tor-secret", "Service " + p.name, "OnionService site"} {
		require.Contains(t, valuables, name)
	}
	return valuables
}
