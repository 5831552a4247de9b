package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/precast-krm/precast/internal/cli"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/review"
)

func newListCommand() *cobra.Command {
	names := slices.Sorted(maps.Keys(review.Lists))
	var options input
	var format review.Format
	command := &cobra.Command{
		Use:   "list " + strings.Join(names, "|") + " [--all | PATH... | -]",
		Short: "List what each environment reads, serves and reaches, without AWS access",
		Long: `List reads each PATH as render does, but with its own nearest precast.yaml, and
reads no parameter. Every row names its environment.

  parameters   which Secret reads which parameter
  secrets      each sealed Secret, with its source, versions, key and workloads
  onions       each address, with its backends and clients
  egress       each outside host and port, and who may reach it
  settings     each setting in force, with the file and line that set it`,
		Example: `  precast list secrets --all
  precast list egress envs/prod --format json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 || !slices.Contains(names, args[0]) {
				return fmt.Errorf("say first what to list: %s", strings.Join(names, ", "))
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			return options.list(command, args[0], args[1:], format)
		},
	}
	options.addFlags(command)
	cli.AddFormatFlag(command, &format, "format", "write the list", review.Table, review.JSON)
	return command
}

func (in *input) list(command *cobra.Command, list string, paths []string, format review.Format) error {
	in.Mode = krm.Describe
	environments, err := in.environments(command, paths, render.Apart)
	if err != nil {
		return err
	}
	entriesOf := func(e render.Environment) ([]review.Entry, []krm.Finding) {
		if list == "settings" {
			findings := new(krm.Findings)
			cfg := render.LoadSettings(e.Options, findings)
			return review.ListSettings(cfg, e.Name), findings.Sorted()
		}
		result := render.Paths(command.Context(), e.Options)
		return result.List(list, e.Name), result.Findings
	}
	entries, findings := render.Each(environments, cli.Progress(), entriesOf)
	if err := cli.PrintFindings(command, findings); err != nil {
		return err
	}
	return writeOutput(command, func(w io.Writer) error {
		return review.WriteList(w, format, list, slices.Concat(entries...))
	})
}
