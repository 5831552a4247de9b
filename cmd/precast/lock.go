package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/precast-krm/precast/functions/ssm"
	"github.com/precast-krm/precast/internal/cli"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/render"
)

func newLockCommand() *cobra.Command {
	var options render.Options
	var plan ssm.LockOptions
	var update, check bool
	var all *bool
	command := &cobra.Command{
		Use:   "lock [PATH... | - | --all]",
		Short: "Record which version of each parameter a render reads",
		Long: `Lock records the version of each parameter and secret that the paths read, in
the file that ssm.lockFile names. A render then reads exactly those versions, so
a rotation is a commit.

Without flags it adds what is missing, and moves nothing. It prints a line for
each change, and decrypts no value. Each PATH is read as by render, but with its
own nearest precast.yaml.`,
		Example: `  precast lock --all
  precast lock --update --only /prod/shop/ envs/prod
  precast lock --update --prune --all
  precast lock --check --all`,
		RunE: func(command *cobra.Command, paths []string) error {
			if plan.Moves.Under != nil && !update && !check {
				return errors.New("--only narrows --update or --check; add one of them")
			}
			plan.Moves.All, plan.CheckCertificate = (update || check) && plan.Moves.Under == nil, check
			plan.Progress = progressWriter()
			renders, err := findReads(command, options, paths, *all)
			if err != nil {
				return err
			}
			return runLock(command, renders, plan, check)
		},
	}
	cli.AddInputFlags(command, &options)
	addFindingsFlag(command)
	all = addAllFlag(command)
	flags := command.Flags()
	flags.StringVar(&options.Flags.Parameters, "parameters", "", "read versions from `FILE`, not from AWS")
	flags.BoolVar(&update, "update", false, "move each entry to the newest version")
	flags.StringArrayVar(&plan.Moves.Under, "only", nil, "move only the entries under `PREFIX`; may be repeated")
	flags.BoolVar(&plan.Prune, "prune", false, "drop the entries that none of the paths uses")
	flags.BoolVar(&check, "check", false, "change nothing, list what is missing or behind, and exit 3 if anything is")
	return command
}

// findReads prints its findings, and returns the error that ends a failed run.
func findReads(command *cobra.Command, options render.Options, paths []string, all bool) ([]ssm.RenderReads, error) {
	if !all {
		options.Paths, options.Stdin = orDefault(paths), command.InOrStdin()
		renders, findings := render.Reads(command.Context(), options)
		return renders, printFindings(command, findings)
	}
	environments, err := findEnvironments(command, options, paths)
	if err != nil {
		return nil, err
	}
	read := func(e render.Environment) ([]ssm.RenderReads, []krm.Finding) {
		renders, findings := render.Reads(command.Context(), e.Options)
		renders[0].Environments = []string{e.Name} // it has one path
		return renders, findings
	}
	renders, findings := render.Each(environments, progressWriter(), read)
	return slices.Concat(renders...), printFindings(command, findings)
}

func runLock(command *cobra.Command, renders []ssm.RenderReads, plan ssm.LockOptions, check bool) error {
	files, findings := ssm.Lock(command.Context(), renders, plan)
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
