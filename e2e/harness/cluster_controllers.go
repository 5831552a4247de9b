//go:build e2e

package harness

import (
	"strings"
	"testing"
)

// StartControllers runs some of kube-controller-manager's controllers, as the administrator.
func (c *Cluster) StartControllers(tb testing.TB, names ...string) {
	tb.Helper()
	manager := Command{Args: []string{
		"kube-controller-manager", "--kubeconfig=" + c.Kubeconfig, "--controllers=" + strings.Join(names, ","),
		"--leader-elect=false", "--secure-port=0", "--kube-api-qps=500", "--kube-api-burst=500",
	}}.Start(tb)
	tb.Cleanup(manager.Kill)
}
