//go:build e2e

package harness

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Command describes a program to run.
type Command struct {
	Args  []string // the program, then its arguments
	Dir   string
	Env   []string // KEY=value, on top of the test's own environment
	Stdin string
}

// Result is what a finished program left.
type Result struct {
	Stdout, Stderr string
	ExitCode       int
}

// MustRun runs a program that must succeed, and returns its standard output.
func MustRun(tb testing.TB, args ...string) string {
	tb.Helper()
	return Command{Args: args}.MustRun(tb)
}

// MustRun is like Run, but requires exit code 0 and returns the standard output.
func (c Command) MustRun(tb testing.TB) string {
	tb.Helper()
	r := c.Run(tb)
	require.Zerof(tb, r.ExitCode, "%s\n%s", strings.Join(c.Args, " "), r.Stderr)
	return r.Stdout
}

// Run waits for the program. It fails the test only if the program cannot be started.
func (c Command) Run(tb testing.TB) Result {
	tb.Helper()
	var stdout, stderr strings.Builder
	cmd := c.prepare()
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		require.NoError(tb, err)
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), ExitCode: cmd.ProcessState.ExitCode()}
}

func (c Command) prepare() *exec.Cmd {
	cmd := exec.Command(c.Args[0], c.Args[1:]...)
	cmd.Dir = c.Dir
	cmd.Env = append(cmd.Environ(), c.Env...)
	cmd.Stdin = strings.NewReader(c.Stdin)
	return cmd
}

// Quietly runs a command that must succeed with no message, and returns its standard output.
func (c Command) Quietly(tb testing.TB) string {
	tb.Helper()
	r := c.Run(tb)
	require.Empty(tb, r.Stderr)
	require.Zero(tb, r.ExitCode)
	return r.Stdout
}

// MustFail runs a command that must fail, and returns its standard error.
func (c Command) MustFail(tb testing.TB) string {
	tb.Helper()
	r := c.Run(tb)
	require.NotZero(tb, r.ExitCode, r.Stderr)
	return r.Stderr
}
