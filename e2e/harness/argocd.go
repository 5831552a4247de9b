//go:build e2e

package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// The programs named argocd-* are Argo CD's own code, which e2e/install builds from e2e/argocd.

// ArgoNamespace holds Argo CD's own objects.
const ArgoNamespace = "argocd"

// RepoServer is a real argocd-repo-server, with a cache of its own.
type RepoServer struct {
	Address string
	// Sockets is the folder that it shares with its sidecars.
	Sockets string
}

// StartRepoServer runs a repo-server until the test ends.
func StartRepoServer(tb testing.TB, flags ...string) RepoServer {
	tb.Helper()
	port, scratch := FreePort(tb), tb.TempDir()
	r := RepoServer{Address: Loopback(port), Sockets: tb.TempDir()}
	require.NoError(tb, os.Chmod(r.Sockets, 0o777)) // A sidecar runs as another user.
	server := Command{
		Args: append([]string{
			"argocd-repo-server", "--disable-tls", "--address=127.0.0.1", fmt.Sprint("--port=", port),
			"--metrics-address=127.0.0.1", fmt.Sprint("--metrics-port=", FreePort(tb)),
		}, flags...),
		Env: []string{
			"TMPDIR=" + scratch, "ARGOCD_ASK_PASS_SOCK=" + filepath.Join(scratch, "ask.sock"),
			"ARGOCD_GPG_ENABLED=false", "ARGOCD_PLUGINSOCKFILEPATH=" + r.Sockets,
		},
	}.Start(tb)
	tb.Cleanup(server.Kill)
	server.WaitUntil(tb, "the repo-server to listen", func() bool { return Listening(r.Address) })
	return r
}

// StartPlugin runs a real argocd-cmp-server, outside a container, with the plugin.yaml in a folder.
func (r RepoServer) StartPlugin(tb testing.TB, definition string, env ...string) *Process {
	tb.Helper()
	server := Command{
		Args: []string{"argocd-cmp-server", "--config-dir-path", definition},
		Env:  append([]string{"TMPDIR=" + tb.TempDir(), "ARGOCD_PLUGINSOCKFILEPATH=" + r.Sockets}, env...),
	}.Start(tb)
	tb.Cleanup(server.Kill) // It does not exit on SIGTERM.
	AwaitPlugin(tb, server)
	return server
}

// AwaitPlugin waits until an argocd-cmp-server serves.
func AwaitPlugin(tb testing.TB, server *Process) {
	tb.Helper()
	server.WaitUntil(tb, "the plugin's socket", func() bool { return strings.Contains(server.Log(), "serving on") })
}

// argocd-server, which does not run here, would make this.
const defaultProject = `apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default, namespace: argocd}
spec:
  sourceRepos: ["*"]
  destinations: [{server: "*", namespace: "*"}]
  clusterResourceWhitelist: [{group: "*", kind: "*"}]
`

// StartArgoCD runs the application controller as the administrator, with Argo CD's default settings and
// deploy/argocd/health. It returns the controller's repo-server.
func (c *Cluster) StartArgoCD(tb testing.TB) RepoServer {
	tb.Helper()
	dir := WriteFiles(tb, map[string]string{
		"kustomization.yaml": "{namespace: argocd, resources: [upstream/crds, upstream/config], components: [health]}",
	})
	require.NoError(tb, os.CopyFS(filepath.Join(dir, "upstream"), os.DirFS(RepoPath(".tools/argocd/manifests"))))
	require.NoError(tb, os.CopyFS(filepath.Join(dir, "health"), os.DirFS(RepoPath("deploy/argocd/health"))))
	c.EnsureNamespace(tb, ArgoNamespace)
	c.Kubectl(tb, "apply", "--server-side", "-k", dir)
	c.WaitForCRDs(tb)
	c.Apply(tb, defaultProject)

	repoServer, metrics := StartRepoServer(tb), FreePort(tb)
	controller := Command{
		Args: []string{
			"argocd-application-controller", "--namespace=" + ArgoNamespace, fmt.Sprint("--metrics-port=", metrics),
			"--repo-server=" + repoServer.Address, "--repo-server-plaintext", "--persist-resource-health",
		},
		// With this, https://kubernetes.default.svc means the kubeconfig's cluster.
		Env: []string{"ARGOCD_FAKE_IN_CLUSTER=true", "KUBECONFIG=" + c.Kubeconfig, "TMPDIR=" + tb.TempDir()},
	}.Start(tb)
	tb.Cleanup(controller.Kill)
	controller.WaitUntil(tb, "the application controller to listen", func() bool { return Listening(Loopback(metrics)) })
	return repoServer
}
