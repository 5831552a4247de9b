// Precast expands OnionServices, ExternalServices and Secrets that name AWS SSM
// parameters into the manifests that a cluster needs.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/version"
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
		message := fmt.Sprintf("%v\nRun '%s --help' for usage.", err, command.CommandPath())
		printFinding(command, krm.Finding{Severity: krm.Error, Message: strings.ReplaceAll(message, "\t", "  ")})
		os.Exit(exitUsage)
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "precast",
		Short: "Expand onion services, egress gateways and SSM-backed Secrets into plain manifests",
		Long: `precast expands OnionServices, ExternalServices and Secrets that name AWS SSM
parameters into the manifests that a cluster needs, before they reach it.

With no command, and a pipe on standard input, it is the same as "precast fn".

Exit codes: 0 done, 1 bad input or a failed source, 2 wrong usage,
3 --check or --exit-code found a difference.`,
		Example: `  precast render examples/quickstart
  precast render overlays/prod | kubectl apply --server-side -f -`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(command *cobra.Command, _ []string) error {
			if isTerminal(os.Stdin) {
				return command.Help()
			}
			return runFn(command, nil)
		},
	}
	root.AddCommand(
		newInitCommand(),
		newRenderCommand(),
		newDiffCommand(),
		newListCommand(),
		newLockCommand(),
		newIAMPolicyCommand(),
		newFnCommand(),
		newKeygenCommand(),
	)
	return root
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// progressWriter returns standard error if that is a terminal, and otherwise nil.
func progressWriter() io.Writer {
	if isTerminal(os.Stderr) {
		return os.Stderr
	}
	return nil
}

// refuseEmptyFlags catches a shell variable that was not set.
func refuseEmptyFlags(command *cobra.Command, names ...string) error {
	for _, name := range names {
		if flag := command.Flag(name); flag.Changed && flag.Value.String() == "" {
			return fmt.Errorf("--%s is empty; give it a value, or leave it out", name)
		}
	}
	return nil
}

// addAllFlag adds --all.
func addAllFlag(command *cobra.Command) *bool {
	return command.Flags().Bool("all", false, "take every environment that precast.yaml lists, each with its own settings")
}

// findEnvironments serves --all. It prints its findings, and returns the error that ends a failed run.
func findEnvironments(command *cobra.Command, options render.Options, paths []string) ([]render.Environment, error) {
	if len(paths) > 0 {
		return nil, errors.New("--all takes every environment; leave out the path, or --all")
	}
	options.Paths = []string{"."}
	environments, findings := render.Environments(options)
	return environments, printFindings(command, findings)
}
