package main

import (
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/precast-krm/precast/internal/diff"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/pipeline"
)

func newDiffCommand() *cobra.Command {
	var options pipeline.Options
	command := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Show what a change does to the output, without AWS access",
		Long: `Diff renders two paths, each with its own nearest precast.yaml, and shows how
the results differ, object by object.

It reads no parameter. References are checked, and shown in place of values.
The values in plain Secrets are hidden. The exit code is 0 whether or not the
two differ.`,
		Example: `  git worktree add /tmp/main main
  precast diff /tmp/main/overlays/prod overlays/prod`,
		Args: cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, paths []string) error {
			return runDiff(command, options, paths[0], paths[1])
		},
	}
	addInputFlags(command, &options)
	return command
}

func runDiff(command *cobra.Command, options pipeline.Options, oldPath, newPath string) error {
	masker := new(diff.Masker)
	options.Stdin, options.Mode, options.Mask = command.InOrStdin(), krm.Describe, masker.Mask
	render := func(path string) pipeline.Result {
		options.Paths = []string{path}
		return pipeline.Render(command.Context(), options)
	}
	before, after := render(oldPath), render(newPath)
	findings := after.Findings
	if before.Failed { // its warnings are not this change's concern
		findings = slices.Concat(before.Findings, findings)
	}
	if err := printFindings(command, findings); err != nil {
		return err
	}
	return writeOutput(command, func(w io.Writer) error { return diff.Write(w, before.Objects, after.Objects, masker) })
}
