package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/precast-krm/precast/internal/cli"
	"github.com/precast-krm/precast/internal/render"
)

func newLockCommand() *cobra.Command {
	var options render.Options
	var plan render.LockOptions
	var update, check bool
	command := &cobra.Command{
		Use:   "lock [PATH... | -]",
		Short: "Record which version of each parameter a render reads",
		Long: `Lock records the version of each parameter and secret that the paths read, in
the file that ssm.lockFile names. A render then reads exactly those versions, so
a rotation is a commit.

Without flags it adds what is missing, and moves nothing. It prints a line for
each change, and decrypts no value. Each PATH is read as by render, but with its
own nearest precast.yaml.`,
		Example: `  precast lock overlays/prod
  precast lock --update --only /prod/shop/ overlays/prod
  precast lock --update --prune overlays/*
  precast lock --check overlays/prod`,
		RunE: func(command *cobra.Command, paths []string) error {
			if plan.Moves.Under != nil && !update && !check {
				return errors.New("--only narrows --update or --check; add one of them")
			}
			plan.Moves.All, plan.CheckCertificate = (update || check) && plan.Moves.Under == nil, check
			options.Paths, options.Stdin, options.Progress = orDefault(paths), command.InOrStdin(), progressWriter()
			return runLock(command, options, plan, check)
		},
	}
	cli.AddInputFlags(command, &options)
	addFindingsFlag(command)
	flags := command.Flags()
	flags.StringVar(&options.Flags.Parameters, "parameters", "", "read versions from `FILE`, not from AWS")
	flags.BoolVar(&update, "update", false, "move each entry to the newest version")
	flags.StringArrayVar(&plan.Moves.Under, "only", nil, "move only the entries under `PREFIX`; may be repeated")
	flags.BoolVar(&plan.Prune, "prune", false, "drop the entries that none of the paths uses")
	flags.BoolVar(&check, "check", false, "change nothing, list what is missing or behind, and exit 3 if anything is")
	return command
}

func runLock(command *cobra.Command, options render.Options, plan render.LockOptions, check bool) error {
	files, findings := render.Lock(command.Context(), options, plan)
	if err := printFindings(command, findings); err != nil {
		return err
	}
	var outcome error
	for _, file := range files {
		changes := file.Changes()
		if len(changes) == 0 {
			continue
		}
		if check {
			outcome = exitError(exitDifferent)
		} else if err := file.Write(); err != nil {
			return fail(command, err)
		}
		if err := writeOutput(command, func(w io.Writer) error {
			_, err := fmt.Fprintf(w, "%s:\n  %s\n", file.Path, strings.Join(changes, "\n  "))
			return err
		}); err != nil {
			return err
		}
	}
	if outcome != nil {
		command.PrintErrln("Run it again with --update in place of --check to make these changes.")
	}
	return outcome
}
