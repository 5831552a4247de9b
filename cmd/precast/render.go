package main

import (
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/precast-krm/precast/internal/cli"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/outdir"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/review"
	"github.com/precast-krm/precast/internal/source"
)

func newRenderCommand() *cobra.Command {
	var options render.Options
	var folder outdir.Folder
	var check bool
	command := &cobra.Command{
		Use:   "render [PATH... | -]",
		Short: "Print the input and all its children as plain manifests",
		Long: `Render prints the input and all its children as plain manifests.

A PATH is a file, a folder of manifests, or a folder with a kustomization, which
precast builds itself and expands afterwards. - is standard input. With no PATH,
render reads the current folder, or standard input if that is a pipe or a file.

One run reports every problem. If there is an error, nothing is written.`,
		Example: `  precast render examples/quickstart
  precast render overlays/prod --output rendered/prod
  precast render overlays/prod --output rendered/prod --check
  helm template shop ./chart | precast render --namespace shop -`,
		RunE: func(command *cobra.Command, paths []string) error {
			if check && folder.Path == "" {
				return errors.New("--check compares with a folder; name it with --output")
			}
			if folder.Kustomization && folder.Path == "" {
				return errors.New("--kustomization is written into a folder; name it with --output")
			}
			options.Paths, options.OutputDir, options.RequireSeed = orDefault(paths), folder.Path, check
			options.Stdin, options.Progress = command.InOrStdin(), progressWriter()
			return runRender(command, options, folder, check)
		},
	}
	cli.AddInputFlags(command, &options)
	cli.AddSealingFlags(command, &options)
	addFindingsFlag(command)
	flags := command.Flags()
	flags.BoolVar(&options.RequireSettings, "require-settings", false,
		"fail if there is no precast.yaml, rather than use the defaults")
	flags.StringVarP(&folder.Path, "output", "o", "", "write one file per object into `DIR`")
	flags.BoolVar(&folder.Kustomization, "kustomization", false,
		"with --output: write a kustomization.yaml too, for kubectl apply -k")
	flags.BoolVar(&check, "check", false, "with --output: change nothing, and exit 3 if DIR is stale")
	return command
}

func orDefault(paths []string) []string {
	if len(paths) == 0 {
		return []string{defaultPath()}
	}
	return paths
}

func defaultPath() string {
	if info, err := os.Stdin.Stat(); err == nil && (info.Mode().IsRegular() || info.Mode()&os.ModeNamedPipe != 0) {
		return source.Stdin
	}
	return "."
}

func runRender(command *cobra.Command, options render.Options, folder outdir.Folder, check bool) error {
	result := render.Paths(command.Context(), options)
	if err := printFindings(command, result.Findings); err != nil {
		return err
	}
	switch {
	case folder.Path == "":
		return writeOutput(command, func(w io.Writer) error { return krm.DrainTo(w, result.Objects) })
	case check:
		return checkFolder(command, folder, result.Objects)
	}
	return fail(command, folder.Write(result.Objects))
}

func checkFolder(command *cobra.Command, folder outdir.Folder, objects []*krm.Object) error {
	differences, err := folder.Check(objects)
	if err != nil || len(differences) == 0 {
		return fail(command, err)
	}
	if findingsFormat(command) != review.Text {
		for _, d := range differences {
			printFinding(command, krm.Finding{Severity: krm.Error, File: d.Path, Message: d.Problem})
		}
		return exitError(exitDifferent)
	}
	for _, d := range differences {
		command.PrintErrln(d.Path + ": " + d.Problem)
	}
	command.PrintErrln("Render again without --check to bring", folder.Path, "up to date.")
	return exitError(exitDifferent)
}
