package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/precast-krm/precast/internal/cli"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/source"
)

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
