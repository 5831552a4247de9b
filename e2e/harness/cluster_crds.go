//go:build e2e

package harness

import (
	"path/filepath"
	"testing"
)

// InstallCRDs installs the CRDs of every kind that precast prints.
func (c *Cluster) InstallCRDs(tb testing.TB) {
	tb.Helper()
	sealedSecrets := ModuleDir(tb, "github.com/bitnami/sealed-secrets")
	c.Kubectl(tb, "apply", "--server-side",
		"-f", RepoPath("deploy/crds/egress.monzo.com_externalservices.yaml"),
		"-f", RepoPath("deploy/crds/tor.k8s.torproject.org_onionservices.yaml"),
		"-f", RepoPath("e2e/testdata/servicemonitor-crd.yaml"),
		"-f", filepath.Join(sealedSecrets, "helm/sealed-secrets/crds/bitnami.com_sealedsecrets.yaml"))
	c.WaitForCRDs(tb)
}

// WaitForCRDs waits until the API server serves every CRD that it has.
func (c *Cluster) WaitForCRDs(tb testing.TB) {
	tb.Helper()
	// kubectl gives up on a CRD that has no conditions yet.
	WaitFor(tb, "the CRDs to be established", func() bool {
		return c.KubectlCommand("wait", "--for=condition=Established", "crd", "--all").Run(tb).ExitCode == 0
	})
}
