//go:build e2e

package harness

import "testing"

var migrateBuild Shared[string]

// MigrateBinary returns the path of precast-migrate.
func MigrateBinary(tb testing.TB) string {
	tb.Helper()
	return buildOnce(tb, &migrateBuild, RepoPath(), "./cmd/precast-migrate")
}

// MigrateCommand is precast-migrate as the administrator, in a folder.
func (c *Cluster) MigrateCommand(tb testing.TB, dir string, args ...string) Command {
	tb.Helper()
	args = append([]string{MigrateBinary(tb)}, args...)
	return Command{Args: args, Dir: dir, Env: []string{"KUBECONFIG=" + c.Kubeconfig}}
}
