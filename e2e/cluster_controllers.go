//go:build e2e

package e2e

import (
	"strings"
	"testing"
)

// startControllers runs some of kube-controller-manager's controllers, as the administrator.
func (c *cluster) startControllers(tb testing.TB, names ...string) {
	tb.Helper()
	manager := command{Args: []string{
		"kube-controller-manager", "--kubeconfig=" + c.Kubeconfig, "--controllers=" + strings.Join(names, ","),
		"--leader-elect=false", "--secure-port=0", "--kube-api-qps=500", "--kube-api-burst=500",
	}}.start(tb)
	tb.Cleanup(manager.kill)
}
