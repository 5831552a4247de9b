package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/precast-krm/precast/functions/ssm"
	"github.com/precast-krm/precast/internal/cli"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/review"
)

func newLockCommand() *cobra.Command {
	var options input
	var plan ssm.LockOptions
	var update, check bool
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
			plan.Progress = cli.Progress()
			renders, err := options.reads(command, paths)
			if err != nil {
				return err
			}
			return runLock(command, renders, plan, check)
		},
	}
	options.addFlags(command)
	flags := command.Flags()
	flags.StringVar(&options.Flags.SSM.ParametersFile, "parameters", "", "read versions from `FILE`, not from AWS")
	flags.BoolVar(&update, "update", false, "move each entry to the newest version")
	flags.StringArrayVar(&plan.Moves.Under, "only", nil, "move only the entries under `PREFIX`; may be repeated")
	flags.BoolVar(&plan.Prune, "prune", false, "drop the entries that none of the paths uses")
	flags.BoolVar(&check, "check", false, "change nothing, list what is missing or behind, and exit 3 if anything is")
	return command
}

// reads prints its findings, and returns the error that ends a failed run.
func (in *input) reads(command *cobra.Command, paths []string) ([]ssm.RenderReads, error) {
	environments, err := in.environments(command, paths, render.Apart)
	if err != nil {
		return nil, err
	}
	renders, findings := render.Reads(command.Context(), environments, cli.Progress())
	return renders, cli.PrintFindings(command, findings)
}

func runLock(command *cobra.Command, renders []ssm.RenderReads, plan ssm.LockOptions, check bool) error {
	files, findings := ssm.Lock(command.Context(), renders, plan)
	if err := cli.PrintFindings(command, findings); err != nil {
		return err
	}
	// The changes are printed last, or a closed pipe would end the program between two files.
	var changes strings.Builder
	var writeErr error
	for _, file := range files {
		lines := file.Changes()
		if lines == nil {
			continue
		}
		if !check {
			writeErr = file.Write()
		}
		if writeErr != nil {
			break
		}
		fmt.Fprintf(&changes, "%s:\n  %s\n", file.Path, strings.Join(lines, "\n  "))
	}
	_, err := io.WriteString(command.OutOrStdout(), changes.String())
	if err == nil && check && changes.Len() > 0 {
		note := krm.Finding{Severity: krm.Note, Message: "run it with --update in place of --check"}
		return cmp.Or[error](cli.PrintFindings(command, []krm.Finding{note}), cli.ErrFound)
	}
	return cli.Fail(command, errors.Join(writeErr, err))
}

var accountPattern = regexp.MustCompile(`^[0-9]{12}$`)

func newIAMPolicyCommand() *cobra.Command {
	var options input
	var wanted ssm.PolicyOptions
	var identity string
	command := &cobra.Command{
		Use:   "iam-policy [PATH... | -]",
		Short: "Print the least IAM policy that a render needs, without AWS access",
		Long: `Iam-policy prints the least IAM policy for all that a render of the paths reads:
parameters, paths, secrets, the seed, and the roles that it assumes.

Each assumed role and each profile needs a policy of its own. If there are any,
the output is an object with a policy for each identity, and --identity picks one.

An ARN has * for its account without --account, and for its region and partition
without ssm.region. If a value is encrypted with a KMS key of your own, also
allow kms:Decrypt on that key, which precast cannot know.`,
		Example: `  precast iam-policy --account 123456789012 overlays/prod > policy.json
  precast iam-policy --account 123456789012 --for-lock overlays/prod
  precast iam-policy --identity arn:aws:iam::123456789012:role/shop overlays/prod`,
		RunE: func(command *cobra.Command, paths []string) error {
			if wanted.Account != "" && !accountPattern.MatchString(wanted.Account) {
				return errors.New("--account takes the 12 digits of an AWS account")
			}
			renders, err := options.reads(command, paths)
			if err != nil {
				return err
			}
			policies, findings := ssm.Policies(renders, wanted)
			if err := cli.PrintFindings(command, findings); err != nil || len(policies) == 0 {
				return err
			}
			return printPolicies(command, policies, identity)
		},
	}
	cli.AddInputFlags(command, &options.Options)
	flags := command.Flags()
	flags.StringVar(&wanted.Account, "account", "", "put the account `ID` into the ARNs, in place of *")
	flags.BoolVar(&wanted.ForLock, "for-lock", false, "print what precast lock needs, not what a render does")
	flags.StringVar(&identity, "identity", "",
		"print only the policy of `NAME`: default, a role's ARN, or profile and its name")
	return command
}

func printPolicies(command *cobra.Command, policies map[string]ssm.Policy, identity string) error {
	if _, found := policies[ssm.DefaultIdentity]; identity == "" && found && len(policies) == 1 {
		identity = ssm.DefaultIdentity
	}
	policy, found := policies[identity]
	if identity != "" && !found {
		known := strings.Join(slices.Sorted(maps.Keys(policies)), ", ")
		return cli.Fail(command, fmt.Errorf("nothing is read as the identity %q; use one of %s", identity, known))
	}
	return writeOutput(command, func(w io.Writer) error {
		if found {
			return review.WriteJSON(w, policy, "  ")
		}
		return review.WriteJSON(w, policies, "  ")
	})
}
