//go:build e2e

package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Process is a program that runs in the background, in a process group of its own.
type Process struct {
	Cmd     *exec.Cmd
	logFile string
	done    chan struct{}
}

// Start runs the program until the test ends. A failed test shows the end of its log.
func (c Command) Start(tb testing.TB) *Process {
	tb.Helper()
	log, err := os.Create(filepath.Join(tb.TempDir(), "log"))
	require.NoError(tb, err)
	defer log.Close()

	p := &Process{Cmd: c.prepare(), logFile: log.Name(), done: make(chan struct{})}
	p.Cmd.Stdout, p.Cmd.Stderr = log, log
	p.Cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	started := make(chan error)
	go p.supervise(started)
	require.NoError(tb, <-started)

	tb.Cleanup(func() {
		p.Stop()
		if tb.Failed() {
			tb.Logf("log of %s:\n%s", filepath.Base(c.Args[0]), p.LogTail())
		}
	})
	return p
}

func (p *Process) supervise(started chan<- error) {
	// Pdeathsig, which ends the process if the tests crash, follows the thread that started it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer close(p.done)
	started <- p.Cmd.Start()
	_ = p.Cmd.Wait()
}

// Stop asks the process to end, insists after a while, and returns its exit code.
func (p *Process) Stop() int {
	p.signal(syscall.SIGTERM)
	select {
	case <-p.done:
	case <-time.After(20 * time.Second):
		p.Kill()
	}
	return p.Cmd.ProcessState.ExitCode()
}

// Kill ends the process without warning.
func (p *Process) Kill() {
	p.signal(syscall.SIGKILL)
	<-p.done
}

// Pause stops the process until resume is called, or the test ends.
func (p *Process) Pause(tb testing.TB) (resume func()) {
	tb.Helper()
	p.signal(syscall.SIGSTOP)
	resume = func() { p.signal(syscall.SIGCONT) }
	tb.Cleanup(resume)
	return resume
}

func (p *Process) signal(signal syscall.Signal) {
	if !p.Exited() {
		_ = syscall.Kill(-p.PID(), signal)
	}
}

// Wait waits for the process to end by itself, and returns its exit code.
func (p *Process) Wait(tb testing.TB) int {
	tb.Helper()
	WaitFor(tb, p.Cmd.Path+" to exit", p.Exited)
	return p.Cmd.ProcessState.ExitCode()
}

// WaitUntil is like [WaitFor], but fails at once if the process ends first.
func (p *Process) WaitUntil(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	WaitFor(tb, what, func() bool {
		exited := p.Exited()
		if done() {
			return true
		}
		if exited {
			tb.Fatalf("%s exited while waiting for %s:\n%s", p.Cmd.Path, what, p.LogTail())
		}
		return false
	})
}

// PID returns the id of the process, and of its group.
func (p *Process) PID() int { return p.Cmd.Process.Pid }

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Log returns the standard output and standard error so far.
func (p *Process) Log() string {
	text, _ := os.ReadFile(p.logFile)
	return string(text)
}

// LogTail returns the last lines of the log.
func (p *Process) LogTail() string {
	lines := strings.SplitAfter(p.Log(), "\n")
	return strings.Join(lines[max(0, len(lines)-40):], "")
}
