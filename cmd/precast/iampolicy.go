package main

import (
	"encoding/json"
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
	"github.com/precast-krm/precast/internal/render"
)

var accountPattern = regexp.MustCompile(`^[0-9]{12}$`)

func newIAMPolicyCommand() *cobra.Command {
	var options render.Options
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
			if command.Flags().Changed("account") && !accountPattern.MatchString(wanted.Account) {
				return errors.New("--account takes the 12 digits of an AWS account")
			}
			renders, err := findReads(command, options, paths, false)
			if err != nil {
				return err
			}
			policies, findings := ssm.Policies(renders, wanted)
			if err := printFindings(command, findings); err != nil || len(policies) == 0 {
				return err
			}
			return printPolicies(command, policies, identity)
		},
	}
	cli.AddInputFlags(command, &options)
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
		return fail(command, fmt.Errorf("nothing is read as the identity %q; use one of %s", identity, known))
	}
	return writeOutput(command, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		if found {
			return encoder.Encode(policy)
		}
		return encoder.Encode(policies)
	})
}
