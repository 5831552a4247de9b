// Precast-migrate moves a running cluster from tor-controller, egress-operator
// and aws-ssm to precast, and back.
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/precast-krm/precast/cmd/precast-migrate/internal/migrate"
)

// Exit codes other than 0.
const (
	exitFailed  = 1
	exitUsage   = 2
	exitBlocked = 3
)

// failure is an error that is not one of usage.
type failure struct{ error }

func main() {
	command, err := newRootCommand().ExecuteC()
	failed, isFailure := errors.AsType[failure](err)
	switch {
	case err == nil:
	case !isFailure:
		fmt.Fprintf(os.Stderr, "error: %v\nRun '%s --help' for usage.\n", err, command.CommandPath())
		os.Exit(exitUsage)
	case errors.Is(failed.error, migrate.ErrBlocked):
		os.Exit(exitBlocked)
	default:
		for line := range strings.SplitSeq(err.Error(), "\n") {
			fmt.Fprintln(os.Stderr, "error:", line)
		}
		os.Exit(exitFailed)
	}
}
