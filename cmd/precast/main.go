// Precast expands OnionServices, ExternalServices and Secrets that name AWS SSM
// parameters into the manifests that a cluster needs.
package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/precast-krm/precast/internal/cli"
	"github.com/precast-krm/precast/internal/krm"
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
