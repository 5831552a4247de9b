package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/precast-krm/precast/internal/cli"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/outdir"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/store/awsstore"
)

type renderOptions struct {
	input

	// folder has the flags that every rendered folder shares.
	folder  outdir.Folder
	check   bool
	preview bool
}

func newRenderCommand() *cobra.Command {
	var options renderOptions
	command := &cobra.Command{
		Use:   "render [PATH... | - | --all]",
		Short: "Print the input and all its children as plain manifests",
		Long: `Render prints the input and all its children as plain manifests.

A PATH is a file, a folder of manifests, or a folder with a kustomization, which
precast builds itself and expands afterwards. - is standard input. With no PATH,
render reads the current folder, or standard input if that is a pipe or a file.

With --all, it writes each environment into the folder that its setting output
names. One run reports every problem. If there is an error, nothing is written.`,
		Example: `  precast render examples/quickstart
  precast render overlays/prod --output rendered/prod
  precast render overlays/prod --preview
  precast render --all
  precast render --all --check
  helm template shop ./chart | precast render --namespace shop -`,
		Args: options.checkUsage,
		RunE: options.run,
	}
	options.addFlags(command)
	cli.AddSealingFlags(command, &options.Options)
	flags := command.Flags()
	flags.StringVarP(&options.OutputDir, "output", "o", "", "write one file per object into `DIR`")
	flags.BoolVar(&options.folder.Kustomization, "kustomization", false,
		"write a kustomization.yaml into the folder too, for kubectl apply -k")
	flags.BoolVar(&options.folder.Force, "force", false,
		"replace a folder that was rendered from other paths, or empty it")
	flags.BoolVar(&options.check, "check", false, "change nothing, and exit 3 if the folder is stale")
	flags.BoolVar(&options.preview, "preview", false, "need no AWS access, and print placeholders: not for a cluster")
	return command
}

func (o *renderOptions) checkUsage(*cobra.Command, []string) error {
	switch {
	case o.preview && (o.OutputDir != "" || o.check || o.folder.Kustomization || o.folder.Force):
		return errors.New("--preview never touches a folder; leave out --output, --check, --kustomization and --force")
	case o.all && o.OutputDir != "":
		return errors.New("--all writes where each environment's setting output says; leave out --output")
	case !o.all && o.OutputDir == "" && (o.check || o.folder.Kustomization || o.folder.Force):
		return errors.New("--check, --kustomization and --force are about a folder; name it with --output, or use --all")
	}
	return nil
}

func (o *renderOptions) run(command *cobra.Command, paths []string) error {
	o.Progress, o.RequireSeed = cli.Progress(), o.check
	if o.preview {
		o.Mode = krm.Preview
	}
	together := func(options render.Options) []render.Environment { return []render.Environment{{Options: options}} }
	environments, err := o.environments(command, paths, together)
	if err != nil {
		return err
	}
	ctx := command.Context()
	if o.all {
		ctx = awsstore.WithSession(ctx)
	}
	prints := o.preview || !o.all && o.OutputDir == ""
	folders, findings := render.Each(environments, o.Progress, func(e render.Environment) (outdir.Folder, []krm.Finding) {
		if e.Options.OutputDir == "" && !prints {
			const message = "the settings name no folder to write into; set spec.output, as to rendered/{env}"
			return outdir.Folder{}, []krm.Finding{{Severity: krm.Error, Message: message}}
		}
		result := render.Paths(ctx, e.Options)
		return o.folderOf(e.Options, result), result.Findings
	})
	err = cli.PrintFindings(command, findings)
	switch {
	case err != nil:
		return err
	case prints:
		return writeOutput(command, func(w io.Writer) error { return printEach(w, environments, folders) })
	case o.check:
		return o.checkFolders(command, folders)
	}
	summaries, err := outdir.Write(folders...)
	return cmp.Or(printLines(command, summaries...), cli.Fail(command, err))
}

// printEach prints one stream, in which a comment starts each environment's objects.
func printEach(w io.Writer, environments []render.Environment, folders []outdir.Folder) error {
	for i, e := range environments {
		if e.Name != "" {
			fmt.Fprintf(w, "---\n# environment: %s\n", krm.Printable(e.Name))
		}
		if err := krm.DrainTo(w, folders[i].Objects); err != nil {
			return err
		}
	}
	return nil
}

func (o renderOptions) folderOf(rendered render.Options, result render.Result) outdir.Folder {
	folder := o.folder
	folder.Path, folder.From, folder.Objects = rendered.OutputDir, rendered.Sources(), result.Objects
	return folder
}

func (o *renderOptions) checkFolders(command *cobra.Command, folders []outdir.Folder) error {
	differences, err := parallel.TryMap(folders, outdir.Folder.Check)
	if o.all && err == nil {
		differences = append(differences, outdir.Orphans(folders))
	}
	if cli.PrintFindings(command, slices.Concat(differences...)) != nil {
		return cli.ErrFound
	}
	return cli.Fail(command, err)
}
