// Precast expands OnionServices, ExternalServices and Secrets that name AWS SSM
// parameters into the manifests that a cluster needs.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
)

// Exit codes other than 0.
const (
	exitFailed    = 1
	exitUsage     = 2
	exitDifferent = 3
)

// exitError ends a command that has already printed why it failed.
type exitError int

func (e exitError) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

func main() {
	// A run is short and most of its heap is garbage, so collecting half as often saves more time than it costs memory.
	debug.SetGCPercent(200)
	// Git sets these for a hook. They would point the git that precast or kustomize runs at the wrong folder.
	for _, name := range []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"} {
		_ = os.Unsetenv(name) // it cannot fail
	}
	command, err := newRootCommand().ExecuteC()
	if code, explained := errors.AsType[exitError](err); explained {
		os.Exit(int(code))
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "error: %v\nRun '%s --help' for usage.\n", err, command.CommandPath())
		os.Exit(exitUsage)
	}
}
