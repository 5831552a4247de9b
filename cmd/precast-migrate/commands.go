package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/precast-krm/precast/internal/cli"
	"github.com/precast-krm/precast/internal/review"
)

const backupUsage = "the `DIR` that the command backup wrote"

// takeBackupDir is the Args of a command whose one argument is that folder.
func (p *program) takeBackupDir(command *cobra.Command, args []string) error {
	p.BackupDir = command.Flags().Arg(0)
	return cobra.ExactArgs(1)(command, args)
}

func (p *program) export() *cobra.Command {
	var dir string
	command := &cobra.Command{
		Use:   "export",
		Short: "Print manifests and settings for what the operators run",
		Long: `Export prints a precast.yaml that carries over the operators' environment and
flags, and a manifest for each resource that they run, with its onion address
pinned. It prints no key or value, and changes nothing.`,
		Example: "  precast-migrate export --output manifests",
		Args:    cobra.NoArgs,
		RunE:    p.run(func(ctx context.Context) error { return p.Export(ctx, dir) }),
	}
	command.Flags().StringVarP(&dir, "output", "o", "", "write precast.yaml and parents.yaml into `DIR`")
	return command
}

func (p *program) plan() *cobra.Command {
	var format review.Format
	command := &cobra.Command{
		Use:   "plan [PATH... | -]",
		Short: "Compare the cluster with what the manifests render",
		Long: `Plan finds the operators, and compares all that they run with what the paths
render. It says what stays, what changes and what is down meanwhile, and exits 3
while there is a blocker. It changes nothing.

The paths and settings are those of "precast render". With AWS credentials it
reads every parameter. It needs them if a Secret is a Directory or a StringList.`,
		Example: "  precast-migrate plan overlays/prod",
		RunE:    p.run(func(ctx context.Context) error { return p.Plan(ctx, format == review.JSON) }),
	}
	p.addRenderFlags(command)
	cli.AddFormatFlag(command, &format, "format", "print the plan", review.Text, review.JSON)
	return command
}

func (p *program) backup() *cobra.Command {
	var prefix string
	command := &cobra.Command{
		Use:   "backup DIR",
		Short: "Save the keys, Secrets, CRDs and operators into a folder",
		Long: `Backup saves the keys, the Secrets, the CRDs, the resources and the operators
themselves into DIR, which only you can read, and checks each key against its
address. It never overwrites: a second run adds what is new or has changed.

DIR holds keys in the clear.`,
		Example: `  precast-migrate backup ~/precast-backup
  precast-migrate backup ~/precast-backup --ssm /onion-keys`,
		Args: p.takeBackupDir,
		RunE: p.run(func(ctx context.Context) error { return p.Backup(ctx, prefix) }),
	}
	command.Flags().StringVar(&prefix, "ssm", "", "also store each key in the new parameter `PREFIX`/NAMESPACE/NAME")
	command.Flags().StringVar(&p.Render.ConfigFile, "config", "",
		"with --ssm: read the region from `FILE` (default: the nearest precast.yaml)")
	return command
}

func (p *program) handover() *cobra.Command {
	var deployer string
	command := &cobra.Command{
		Use:   "handover [PATH... | -] --backup DIR --deployer MANAGER",
		Short: "Stop the operators, and give their objects to your deploy tool",
		Long: `Handover stops the operators, detaches each key from its owner, gives the
operators' fields to your deploy tool, and lets Sealed Secrets take over the
Secrets of aws-ssm. No pod of yours restarts, and traffic goes on.

It refuses while the plan has a blocker, or the backup lacks something. Suspend
your deploy tool first, for your apps and for the operators.

MANAGER is the field manager of your deploy tool's server-side apply: kubectl,
Flux's kustomize-controller, or Argo CD's argocd-controller.`,
		Example: "  precast-migrate handover overlays/prod --backup ~/precast-backup --deployer kustomize-controller",
		RunE:    p.run(func(ctx context.Context) error { return p.Handover(ctx, deployer) }),
	}
	p.addRenderFlags(command)
	p.addChangeFlags(command)
	p.addTimeoutFlag(command)
	addRequiredFlag(command, &p.BackupDir, "backup", backupUsage)
	addRequiredFlag(command, &deployer, "deployer", "your deploy tool's field `MANAGER`")
	return command
}

func (p *program) verify() *cobra.Command {
	command := &cobra.Command{
		Use:   "verify [PATH... | -] --backup DIR",
		Short: "Check the cluster after the deploy",
		Long: `Verify waits for the deploy, and checks the rollouts, the onion addresses, the
Service IPs, the hijack labels and their DNS rules, the Secrets, and that no field
is left to an operator. It exits 3 on a fault, and changes nothing.`,
		Example: "  precast-migrate verify overlays/prod --backup ~/precast-backup",
		RunE:    p.run(p.Verify),
	}
	p.addRenderFlags(command)
	p.addTimeoutFlag(command)
	addRequiredFlag(command, &p.BackupDir, "backup", backupUsage)
	return command
}

func (p *program) cleanup() *cobra.Command {
	command := &cobra.Command{
		Use:   "cleanup",
		Short: "Remove the stopped operators",
		Long: `Cleanup deletes the operators' Deployments, their permissions and Helm's records
of them, once precast runs all that they did. It never deletes a CRD, a
namespace, a key or the NetworkPolicy that lets the gateways out.

Use it in place of "helm uninstall" or "kubectl delete", which delete the CRDs
and with them every resource.`,
		Args: cobra.NoArgs,
		RunE: p.run(p.Cleanup),
	}
	p.addChangeFlags(command)
	return command
}

func (p *program) rollback() *cobra.Command {
	command := &cobra.Command{
		Use:   "rollback DIR",
		Short: "Give everything back to the operators",
		Long: `Rollback undoes any part of a move, even a cleanup, with the backup in DIR. It
stops the status writer, restores what is missing, gives each object back to its
operator, and waits for their workloads. It first refuses a resource that they
would run wrongly. Each tor service is down until the operator's pod is up.

Suspend your deploy tool first. Revert your manifests before you resume it.`,
		Example: "  precast-migrate rollback ~/precast-backup",
		Args:    p.takeBackupDir,
		RunE:    p.run(p.Rollback),
	}
	p.addChangeFlags(command)
	p.addTimeoutFlag(command)
	return command
}
