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
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/precast-krm/precast/internal/cli"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/review"
	"github.com/precast-krm/precast/internal/source"
)

func main() {
	// A run is short and most of its heap is garbage, so collecting half as often saves more time than it costs memory.
	if os.Getenv("GOGC") == "" { //nolint:forbidigo // it changes no result
		debug.SetGCPercent(200)
	}
	cli.Run(newRootCommand())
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
		RunE: func(command *cobra.Command, _ []string) error {
			if term.IsTerminal(int(os.Stdin.Fd())) {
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
		return cli.Fail(command, fmt.Errorf("standard input: %w", err))
	}
	result := render.Transform(command.Context(), list, names)
	failure := cli.PrintFindings(command, result.Findings)
	write := func(w io.Writer) error { return source.WriteResourceList(w, result.Objects, result.Findings) }
	return cmp.Or(writeOutput(command, write), failure)
}

// input is what a command reads: paths, or every environment.
type input struct {
	render.Options

	all bool
}

func (in *input) addFlags(command *cobra.Command) {
	cli.AddInputFlags(command, &in.Options)
	cli.AddFormatFlag(command, new(review.Format), "findings", "write errors, warnings and notes",
		review.Text, review.JSON, review.GitHub)
	command.Flags().BoolVar(&in.all, "all", false,
		"take every environment that precast.yaml lists, each with its own settings")
}

// environments returns those of --all, or else what split makes of the paths. It prints its findings.
func (in *input) environments(
	command *cobra.Command, paths []string, split func(render.Options) []render.Environment,
) ([]render.Environment, error) {
	in.Paths, in.Stdin = []string{"."}, command.InOrStdin()
	info, err := os.Stdin.Stat()
	switch {
	case in.all && len(paths) > 0:
		return nil, errors.New("--all takes every environment; leave out the path, or --all")
	case in.all:
		environments, findings := render.Environments(in.Options)
		return environments, cli.PrintFindings(command, findings)
	case len(paths) > 0:
		in.Paths = paths
	case err == nil && (info.Mode().IsRegular() || info.Mode()&os.ModeNamedPipe != 0):
		in.Paths = []string{source.Stdin}
	}
	return split(in.Options), nil
}

// writeOutput calls write with standard output, and fails if any is lost.
func writeOutput(command *cobra.Command, write func(io.Writer) error) error {
	buffered := bufio.NewWriterSize(command.OutOrStdout(), 64<<10)
	if err := write(buffered); err != nil {
		return cli.Fail(command, err)
	}
	return cli.Fail(command, buffered.Flush())
}

// printLines writes to standard output, and fails if any is lost.
func printLines(command *cobra.Command, lines ...string) error {
	for _, line := range lines {
		if _, err := fmt.Fprintln(command.OutOrStdout(), krm.Printable(line)); err != nil {
			return cli.Fail(command, err)
		}
	}
	return nil
}
