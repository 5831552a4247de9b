//go:build e2e

package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// command describes a program to run.
type command struct {
	Args  []string // the program, then its arguments
	Dir   string
	Env   []string // KEY=value, on top of the test's own environment
	Stdin string
}

// result is what a finished program left.
type result struct {
	Stdout, Stderr string
	ExitCode       int
}

// mustRun runs a program that must succeed, and returns its standard output.
func mustRun(tb testing.TB, args ...string) string {
	tb.Helper()
	return command{Args: args}.mustRun(tb)
}

// mustRun is like run, but requires exit code 0 and returns the standard output.
func (c command) mustRun(tb testing.TB) string {
	tb.Helper()
	r := c.run(tb)
	require.Zerof(tb, r.ExitCode, "%s\n%s", strings.Join(c.Args, " "), r.Stderr)
	return r.Stdout
}

// run waits for the program. It fails the test only if the program cannot be started.
func (c command) run(tb testing.TB) result {
	tb.Helper()
	var stdout, stderr strings.Builder
	cmd := c.prepare()
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		require.NoError(tb, err)
	}
	return result{Stdout: stdout.String(), Stderr: stderr.String(), ExitCode: cmd.ProcessState.ExitCode()}
}

func (c command) prepare() *exec.Cmd {
	cmd := exec.Command(c.Args[0], c.Args[1:]...)
	cmd.Dir = c.Dir
	cmd.Env = append(cmd.Environ(), c.Env...)
	cmd.Stdin = strings.NewReader(c.Stdin)
	return cmd
}
