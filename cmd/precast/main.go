// Precast expands OnionServices, ExternalServices and Secrets that name AWS SSM
// parameters into the manifests that a cluster needs.
package main

import (
	"errors"
	"fmt"
	"os"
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
	command, err := newRootCommand().ExecuteC()
	if code, explained := errors.AsType[exitError](err); explained {
		os.Exit(int(code))
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "error: %v\nRun '%s --help' for usage.\n", err, command.CommandPath())
		os.Exit(exitUsage)
	}
}
