package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/precast-krm/precast/internal/cli"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/review"
)

func newListCommand() *cobra.Command {
	names := slices.Sorted(maps.Keys(review.Lists))
	var options render.Options
	var format *formatFlag
	command := &cobra.Command{
		Use:   "list " + strings.Join(names, "|") + " [PATH... | -]",
		Short: "List the parameters, onion services or outside hosts, without AWS access",
		Long: `List reads each PATH as render does, but with its own nearest precast.yaml, and
reads no parameter and no certificate.

  parameters   which Secret reads which parameter
  onions       each address, with its backends and clients
  egress       each outside host and port, and the workloads labelled for it`,
		Example: `  precast list parameters overlays/*
  precast list egress overlays/prod --format json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 || !slices.Contains(names, args[0]) {
				return fmt.Errorf("say first what to list: %s", strings.Join(names, ", "))
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			options.Paths, options.Stdin = orDefault(args[1:]), command.InOrStdin()
			result := render.Describe(command.Context(), options)
			if err := printFindings(command, result.Findings); err != nil {
				return err
			}
			return writeOutput(command, func(w io.Writer) error {
				return review.Lists[args[0]].Write(w, format.value, result.Families, result.Facts)
			})
		},
	}
	cli.AddInputFlags(command, &options)
	addFindingsFlag(command)
	format = addFormatFlag(command, "format", "write the list", review.ListFormats)
	return command
}
