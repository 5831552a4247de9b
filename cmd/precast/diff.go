package main

import (
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/precast-krm/precast/internal/cli"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/review"
	"github.com/precast-krm/precast/internal/source"
)

type diffOptions struct {
	render.Options

	base     string
	format   *formatFlag
	exitCode bool
}

func newDiffCommand() *cobra.Command {
	var options diffOptions
	command := &cobra.Command{
		Use:   "diff {OLD NEW | --base REF [PATH]}",
		Short: "Show what a change does to the output, without AWS access",
		Long: `Diff renders two paths, or one path and the same in a Git revision, each with
its own nearest precast.yaml, and shows how the results differ.

The formats summary and markdown open with what a reviewer must not miss, such
as a service that becomes public, a new outside host, or another certificate.

It reads no parameter. References are checked, and shown in place of values.
The values in plain Secrets are hidden. Without --exit-code, the exit code is 0
whether or not the two differ.`,
		Example: `  precast diff --base main overlays/prod
  precast diff --base origin/main overlays/prod --format markdown > comment.md
  precast diff overlays/staging overlays/prod --format summary`,
		Args: checkDiffUsage,
		RunE: func(command *cobra.Command, paths []string) error { return runDiff(command, options, paths) },
	}
	cli.AddInputFlags(command, &options.Options)
	addFindingsFlag(command)
	options.format = addFormatFlag(command, "format", "write the changes", review.ChangeFormats)
	flags := command.Flags()
	flags.StringVar(&options.base, "base", "", "compare PATH (default: the current folder) with the merge base of `REF`")
	flags.BoolVar(&options.exitCode, "exit-code", false, "exit 3 if there is a difference")
	return command
}

func checkDiffUsage(command *cobra.Command, paths []string) error {
	switch hasBase := command.Flag("base").Changed; {
	case !hasBase && len(paths) != 2:
		return errors.New("diff takes two paths, OLD and NEW, or else --base REF and one")
	case hasBase && (len(paths) > 1 || slices.Contains(paths, source.Stdin)):
		return errors.New("with --base, diff takes one PATH in the repository")
	}
	return nil
}

func runDiff(command *cobra.Command, options diffOptions, paths []string) error {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	masker := new(review.Masker)
	options.Paths, options.Stdin = paths[len(paths)-1:], command.InOrStdin()
	options.Mode, options.Mask = krm.Describe, masker.Mask
	after := renderSide(command, options.Options)
	before, err := renderOldSide(command, options, paths[0], after)
	if err != nil {
		return fail(command, err)
	}
	findings := slices.Concat(before.findings, after.findings, after.CheckCertificate())
	if err := printFindings(command, findings); err != nil {
		return err
	}
	result, err := review.Compare(before.Side, after.Side, masker)
	if err != nil {
		return fail(command, err)
	}
	err = writeOutput(command, func(w io.Writer) error { return review.WriteChanges(w, options.format.value, result) })
	if err == nil && options.exitCode && result.Differs() {
		return exitError(exitDifferent)
	}
	return err
}

type renderedSide struct {
	review.Side

	findings []krm.Finding
	looked   []string
}

func renderSide(command *cobra.Command, options render.Options) renderedSide {
	result := render.Paths(command.Context(), options)
	side := review.Side{
		Objects: result.Objects, Families: result.Families,
		Settings: review.SettingsOf(result.Config, result.Facts),
	}
	if result.Failed {
		side.Fault = review.Broken
	}
	return renderedSide{side, result.Findings, result.Looked}
}

// renderOldSide turns the side's errors into notes and drops its warnings, since neither is the change's fault.
func renderOldSide(command *cobra.Command, options diffOptions, path string, after renderedSide) (
	side renderedSide, err error,
) {
	nameFiles := strings.NewReplacer()
	if command.Flag("base").Changed {
		var base *repo.Snapshot
		if base, err = repo.MergeBase(command.Context(), source.Dir(path), options.base); err != nil {
			return side, err
		}
		defer func() { err = base.Close() }()
		if base.Unchanged(after.looked) {
			return renderedSide{Side: after.Side}, nil
		}
		if path = base.Path(path); options.ConfigFile != "" {
			options.ConfigFile = base.Path(options.ConfigFile)
		}
		nameFiles = strings.NewReplacer(repo.Display(base.Dir)+"/", options.base+":", base.Dir+"/", options.base+":")
	}
	options.Paths, options.Flags.Strict = []string{path}, false
	side = renderSide(command, options.Options)
	if _, err := repo.Stat(path); path != source.Stdin && errors.Is(err, fs.ErrNotExist) {
		side.Fault, side.findings = review.Absent, nil
	}
	side.findings = slices.DeleteFunc(side.findings, func(f krm.Finding) bool { return f.Severity != krm.Error })
	for i, finding := range side.findings {
		// The note has no file of its own, as the line would be that of another version.
		side.findings[i] = krm.Finding{Severity: krm.Note, Message: "on the old side: " + nameFiles.Replace(finding.String())}
	}
	return side, nil
}
