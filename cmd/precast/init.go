package main

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/precast-krm/precast/cmd/precast/internal/scaffold"
	"github.com/precast-krm/precast/internal/cli"
)

func newInitCommand() *cobra.Command {
	var options scaffold.Options
	command := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Set a repository up: settings, environments, certificate and seed",
		Long: `Init writes a short precast.yaml into DIR, by default the current folder, and
prints the command to run next. It overwrites nothing, so run it again to add an
environment, a certificate or a seed.

With --env, it also writes apps/, for what all environments share, and a folder
under envs/ for each. --certificate and --seed then apply to those that are named.
--env prod/eu is the cluster eu of the environment prod.`,
		Example: `  precast init --region eu-west-1 --seed /precast/seal-seed
  kubeseal --fetch-cert | precast init --certificate -
  precast init --env dev --env prod/eu --env prod/us --seed '/precast/{env}/seal-seed'`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			options.Dir, options.Stdin = filepath.Clean(strings.Join(args, "")), command.InOrStdin()
			steps, findings := scaffold.Run(command.Context(), options)
			return cmp.Or(cli.PrintFindings(command, findings), printLines(command, steps...))
		},
	}
	flags := command.Flags()
	flags.StringArrayVar(&options.Environments, "env", nil, "lay out the environment `NAME`; may be repeated")
	flags.StringVar(&options.Certificate, "certificate", "",
		"check and save the Sealed Secrets controller's certificate from `FILE`, or from standard input if it is -")
	flags.StringVar(&options.Seed, "seed", "", "create the sealing seed as the SecureString `PARAMETER`, unless it exists")
	flags.StringVar(&options.Region, "region", "",
		"write the AWS `REGION` into the settings (default: that of your AWS profile)")
	return command
}
