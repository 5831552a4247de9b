//go:build e2e

package e2e

import (
	"path/filepath"
	"testing"
)

// installCRDs installs the CRDs of every kind that precast prints.
func (c *cluster) installCRDs(tb testing.TB) {
	tb.Helper()
	sealedSecrets := moduleDir(tb, "github.com/bitnami/sealed-secrets")
	c.kubectl(tb, "apply", "--server-side",
		"-f", repoPath("deploy/crds/egress.monzo.com_externalservices.yaml"),
		"-f", repoPath("deploy/crds/tor.k8s.torproject.org_onionservices.yaml"),
		"-f", repoPath("e2e/testdata/servicemonitor-crd.yaml"),
		"-f", filepath.Join(sealedSecrets, "helm/sealed-secrets/crds/bitnami.com_sealedsecrets.yaml"))
	c.waitForCRDs(tb)
}

func (c *cluster) waitForCRDs(tb testing.TB) {
	tb.Helper()
	// kubectl gives up on a CRD that has no conditions yet.
	waitFor(tb, "the CRDs to be established", func() bool {
		return c.kubectlCommand("wait", "--for=condition=Established", "crd", "--all").run(tb).ExitCode == 0
	})
}
