package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/precast-krm/precast/internal/cli"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/review"
	"github.com/precast-krm/precast/internal/source"
)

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
