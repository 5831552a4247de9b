//go:build e2e

package e2e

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

// process is a program that runs in the background, in a process group of its own.
type process struct {
	cmd     *exec.Cmd
	logFile string
	done    chan struct{}
}

// start runs the program until the test ends. A failed test shows the end of its log.
func (c command) start(tb testing.TB) *process {
	tb.Helper()
	log, err := os.Create(filepath.Join(tb.TempDir(), "log"))
	require.NoError(tb, err)
	defer log.Close()

	p := &process{cmd: c.prepare(), logFile: log.Name(), done: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = log, log
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	started := make(chan error)
	go p.supervise(started)
	require.NoError(tb, <-started)

	tb.Cleanup(func() {
		p.stop()
		if tb.Failed() {
			tb.Logf("log of %s:\n%s", filepath.Base(c.Args[0]), p.logTail())
		}
	})
	return p
}

func (p *process) supervise(started chan<- error) {
	// Pdeathsig, which ends the process if the tests crash, follows the thread that started it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer close(p.done)
	started <- p.cmd.Start()
	_ = p.cmd.Wait()
}

// stop asks the process to end, insists after a while, and returns its exit code.
func (p *process) stop() int {
	p.signal(syscall.SIGTERM)
	select {
	case <-p.done:
	case <-time.After(20 * time.Second):
		p.kill()
	}
	return p.cmd.ProcessState.ExitCode()
}

// kill ends the process without warning.
func (p *process) kill() {
	p.signal(syscall.SIGKILL)
	<-p.done
}

func (p *process) signal(signal syscall.Signal) {
	if !p.exited() {
		_ = syscall.Kill(-p.pid(), signal)
	}
}

// wait waits for the process to end by itself, and returns its exit code.
func (p *process) wait(tb testing.TB) int {
	tb.Helper()
	waitFor(tb, p.cmd.Path+" to exit", p.exited)
	return p.cmd.ProcessState.ExitCode()
}

// waitUntil is like [waitFor], but fails at once if the process ends first.
func (p *process) waitUntil(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	waitFor(tb, what, func() bool {
		exited := p.exited()
		if done() {
			return true
		}
		if exited {
			tb.Fatalf("%s exited while waiting for %s:\n%s", p.cmd.Path, what, p.logTail())
		}
		return false
	})
}

func (p *process) pid() int { return p.cmd.Process.Pid }

func (p *process) exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// log returns the standard output and standard error so far.
func (p *process) log() string {
	text, _ := os.ReadFile(p.logFile)
	return string(text)
}

func (p *process) logTail() string {
	lines := strings.SplitAfter(p.log(), "\n")
	return strings.Join(lines[max(0, len(lines)-40):], "")
}
