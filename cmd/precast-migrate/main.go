// Precast-migrate moves a running cluster from tor-controller, egress-operator
// and aws-ssm to precast, and back.
package main

import (
	"bufio"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // as kubectl has it

	"github.com/precast-krm/precast/cmd/precast-migrate/internal/migrate"
	"github.com/precast-krm/precast/internal/cli"
)

func main() { cli.Run(new(program).root()) }

// program holds the flags that several commands have.
type program struct {
	migrate.Migration
	kubeconfig, context string
	yes, dryRun         bool
}

func (p *program) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "precast-migrate",
		Short: "Move a cluster from tor-controller, egress-operator and aws-ssm to precast",
		Long: `precast-migrate moves a running cluster from tor-controller, egress-operator and
aws-ssm to precast. Keys, onion addresses, Service IPs and hijacked names stay.

Run it as a cluster administrator. Every command is safe to run again, also after
it was killed, and none prints a key or a value.

Exit codes: 0 done, 1 failed, 2 wrong usage, 3 stopped by a blocker.`,
		Example: `  precast-migrate plan overlays/prod
  precast-migrate backup ~/precast-backup
  precast-migrate handover overlays/prod --backup ~/precast-backup --deployer kubectl
  precast render overlays/prod | kubectl apply --server-side --force-conflicts -f -
  precast-migrate verify overlays/prod --backup ~/precast-backup
  precast-migrate cleanup`,
	}
	flags := root.PersistentFlags()
	flags.StringVar(&p.kubeconfig, "kubeconfig", "",
		"read the kubeconfig `FILE` (default: $KUBECONFIG, or ~/.kube/config)")
	flags.StringVar(&p.context, "context", "", "use the kubeconfig's context `NAME` (default: the current one)")
	flags.StringSliceVar(&p.Scope.Only, "only", nil, "move only these `OPERATORS` (default: all three)")
	flags.StringToStringVar(&p.Scope.Deployments, "operator", nil,
		"where an operator runs, as `NAME=NAMESPACE/DEPLOYMENT`, or NAME=none (default: found by name or image)")
	flags.StringSliceVar(&p.Scope.Accepted, "accept", nil,
		"accept the changes or losses that a blocker names for `KIND/NAMESPACE/NAME`; may be repeated")
	cobra.EnableCommandSorting = false // They are in the order of a move.
	root.AddCommand(p.export(), p.plan(), p.backup(), p.handover(), p.verify(), p.cleanup(), p.rollback())
	return root
}

// run returns a RunE that connects to the cluster, says which it is, and takes a step.
func (p *program) run(step func(context.Context) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, _ []string) (err error) {
		if err := p.Scope.Check(); err != nil {
			return err
		}
		if p.Cluster, err = migrate.Connect(p.kubeconfig, p.context); err != nil {
			return cli.Fail(command, err)
		}
		p.Cluster.DryRun, p.Out, p.Log = p.dryRun, command.OutOrStdout(), command.ErrOrStderr()
		if !p.yes {
			p.Confirm = func(question string) error { return confirm(command, question) }
		}
		command.PrintErrln("Cluster:", p.Cluster)
		err = step(command.Context())
		if errors.Is(err, migrate.ErrBlocked) {
			return cli.ErrFound
		}
		return cli.Fail(command, err)
	}
}

// addRenderFlags adds those of `precast render`, and takes its paths.
func (p *program) addRenderFlags(command *cobra.Command) {
	cli.AddInputFlags(command, &p.Render)
	cli.AddSealingFlags(command, &p.Render)
	command.PreRun = func(command *cobra.Command, paths []string) {
		// Standard input is not the default, as it is for render: it may hold the answer to a question.
		p.Render.Paths = paths
		if len(paths) == 0 {
			p.Render.Paths = []string{"."}
		}
		p.Render.Stdin = command.InOrStdin()
	}
}

func (p *program) addChangeFlags(command *cobra.Command) {
	command.Flags().BoolVarP(&p.yes, "yes", "y", false, "make the changes without asking")
	command.Flags().BoolVar(&p.dryRun, "dry-run", false, "have the API server check each change, and store none")
}

func (p *program) addTimeoutFlag(command *cobra.Command) {
	command.Flags().DurationVar(&p.Timeout, "timeout", 20*time.Minute, "give up waiting for pods after this long")
}

func addRequiredFlag(command *cobra.Command, value *string, name, usage string) {
	command.Flags().StringVar(value, name, "", usage+" (required)")
	cobra.CheckErr(command.MarkFlagRequired(name))
}

func confirm(command *cobra.Command, question string) error {
	command.PrintErr(question, " [y/N] ")
	answer, _ := bufio.NewReader(command.InOrStdin()).ReadString('\n') // No answer is no.
	if !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
		return errors.New("nothing was changed; answer yes, or pass --yes")
	}
	return nil
}
