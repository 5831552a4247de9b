// Precast expands OnionServices, ExternalServices and Secrets that name AWS SSM
// parameters into the manifests that a cluster needs.
package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/precast-krm/precast/internal/host/kustomize"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/review"
	"github.com/precast-krm/precast/internal/source"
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

// stderr is the real one, which main replaces.
var stderr = os.Stderr

func main() {
	kustomize.FilterStderr()
	// A run is short and most of its heap is garbage, so collecting half as often saves more time than it costs memory.
	if os.Getenv("GOGC") == "" { //nolint:forbidigo // it changes no result
		debug.SetGCPercent(200)
	}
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
		Version:           version.String(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: refuseEmptyFlags,
		RunE: func(command *cobra.Command, _ []string) error {
			if isTerminal(os.Stdin) {
				return command.Help()
			}
			return runFn(command, nil)
		},
	}
	root.SetErr(stderr)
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
	if isTerminal(stderr) {
		return stderr
	}
	return nil
}

// refuseEmptyFlags catches a shell variable that was not set, which must not turn an import into a new key, say.
func refuseEmptyFlags(command *cobra.Command, _ []string) (err error) {
	command.Flags().Visit(func(flag *pflag.Flag) {
		if flag.Value.Type() == "string" && flag.Value.String() == "" {
			err = fmt.Errorf("--%s is empty; give it a value, or leave it out", flag.Name)
		}
	})
	return err
}

func newFnCommand() *cobra.Command {
	names := render.FunctionNames()
	return &cobra.Command{
		Use:   "fn [" + strings.Join(names, "|") + "]...",
		Short: "Run as a KRM function, for kustomize and kpt",
		Long: `Fn reads a ResourceList on standard input and writes one to standard output.
It runs the named functions, or all of them.

The function config is a Precast, or a ConfigMap with dotted keys such as
sealing.scope. If there is an error, the items are returned as they came.`,
		Example: `  kpt fn eval my-package --exec "precast fn egress" -- egress.namespace=gateways
  kpt fn source my-package | precast fn`,
		ValidArgs: names,
		Args:      cobra.OnlyValidArgs,
		RunE:      runFn,
	}
}

func runFn(command *cobra.Command, names []string) error {
	list, err := source.ReadResourceList(command.InOrStdin())
	if err != nil {
		return fail(command, fmt.Errorf("standard input: %w", err))
	}
	result := render.Transform(command.Context(), list, names)
	failure := printFindings(command, result.Findings)
	write := func(w io.Writer) error { return source.WriteResourceList(w, result.Objects, result.Findings) }
	return cmp.Or(writeOutput(command, write), failure)
}

// A command returns a plain error only for wrong usage. Whatever else goes
// wrong it passes through printFindings or fail, which print it.

// printFindings prints findings, and returns the error that ends a failed run.
func printFindings(command *cobra.Command, findings []krm.Finding) error {
	var err error
	for _, finding := range findings {
		printFinding(command, finding)
		if finding.Severity == krm.Error {
			err = exitError(exitFailed)
		}
	}
	return err
}

func printFinding(command *cobra.Command, finding krm.Finding) {
	format := review.Text
	if flag := command.Flag("findings"); flag != nil {
		format = review.Format(flag.Value.String())
	}
	_ = review.WriteFinding(command.ErrOrStderr(), format, finding) // there is nowhere left to say so
}

// fail prints err, unless it is nil, and returns the error that ends the run.
func fail(command *cobra.Command, err error) error {
	if err == nil {
		return nil
	}
	for line := range strings.SplitSeq(err.Error(), "\n") {
		printFinding(command, krm.Finding{Severity: krm.Error, Message: line})
	}
	return exitError(exitFailed)
}

// writeOutput calls write with standard output, and fails if any is lost.
func writeOutput(command *cobra.Command, write func(io.Writer) error) error {
	buffered := bufio.NewWriterSize(command.OutOrStdout(), 64<<10)
	if err := write(buffered); err != nil {
		return fail(command, err)
	}
	return fail(command, buffered.Flush())
}

// printLines writes to standard output, and fails if any is lost.
func printLines(command *cobra.Command, lines ...string) (err error) {
	for _, line := range lines {
		_, err = fmt.Fprintln(command.OutOrStdout(), krm.Printable(line))
	}
	return fail(command, err)
}

// formatFlag takes one of some formats.
type formatFlag struct {
	value   review.Format
	choices []review.Format
}

// addFormatFlag makes the first of choices the default.
func addFormatFlag(command *cobra.Command, name, purpose string, choices []review.Format) *formatFlag {
	flag := &formatFlag{value: choices[0], choices: choices}
	command.Flags().Var(flag, name, purpose+" in this `FORMAT`: "+krm.Join(choices))
	return flag
}

func (*formatFlag) Type() string { return "string" }

func (f *formatFlag) String() string { return string(f.value) }

func (f *formatFlag) Set(value string) error {
	if f.value = review.Format(value); !slices.Contains(f.choices, f.value) {
		return fmt.Errorf("use one of %s", krm.Join(f.choices))
	}
	return nil
}
