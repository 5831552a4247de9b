//go:build e2e

package harness

import "testing"

// FluxNamespace holds Flux's own objects.
const FluxNamespace = "flux-system"

// StartFlux runs source-controller and kustomize-controller as the administrator, and returns the second.
func (c *Cluster) StartFlux(tb testing.TB) *Process {
	tb.Helper()
	c.EnsureNamespace(tb, FluxNamespace)
	c.Kubectl(tb, "apply", "--server-side", "-f", RepoPath(".tools/flux/crds"))
	c.WaitForCRDs(tb)
	artifacts := FreeAddress(tb)
	c.startFluxController(tb, "source-controller",
		"--storage-path="+tb.TempDir(), "--storage-addr="+artifacts, "--storage-adv-addr="+artifacts)
	return c.startFluxController(tb, "kustomize-controller", "--requeue-dependency=2s")
}

func (c *Cluster) startFluxController(tb testing.TB, args ...string) *Process {
	tb.Helper()
	health := FreeAddress(tb)
	controller := Command{
		Args: append(args, "--health-addr="+health, "--metrics-addr="+FreeAddress(tb)),
		Env:  []string{"KUBECONFIG=" + c.Kubeconfig, "RUNTIME_NAMESPACE=" + FluxNamespace, "TMPDIR=" + tb.TempDir()},
	}.Start(tb)
	tb.Cleanup(controller.Kill)
	controller.WaitUntil(tb, args[0]+" to listen", func() bool { return Listening(health) })
	return controller
}
