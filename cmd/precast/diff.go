package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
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

// differ renders the sides of a review.
type differ struct {
	input

	revision string
	format   review.Format
	exitCode bool

	masker review.Masker
	// base has the files of revision. It is nil if two paths are compared.
	base *repo.Snapshot
	// listedBefore and listedNow are the environments that the settings list, under --all.
	listedBefore, listedNow []render.Environment
}

func newDiffCommand() *cobra.Command {
	var d differ
	command := &cobra.Command{
		Use:   "diff {OLD NEW | --base REF [--all | PATH...]}",
		Short: "Show what a change does to the output, without AWS access",
		Long: `Diff compares two paths, or paths with the same in a Git revision. Each side has
its own nearest precast.yaml.

It shows each change once, with the environments that it reaches, and opens with
what a reviewer must not miss, such as a new outside host or another certificate.

It reads no parameter, and hides the values in Secrets. It exits 1 if a render of
the new side would fail. Without --exit-code, a difference exits 0.`,
		Example: `  precast diff --all --base main --format summary
  precast diff --all --base origin/main --format markdown > comment.md
  precast diff envs/staging envs/prod`,
		Args: d.checkUsage,
		RunE: d.run,
	}
	d.addFlags(command)
	cli.AddSealingFlags(command, &d.Options)
	cli.AddFormatFlag(command, &d.format, "format", "write the changes",
		review.Text, review.Summary, review.Markdown, review.JSON)
	flags := command.Flags()
	flags.StringVar(&d.revision, "base", "", "compare each PATH (default: this folder) with the merge base of `REF`")
	flags.BoolVar(&d.exitCode, "exit-code", false, "exit 3 if there is a difference")
	return command
}

func (d *differ) checkUsage(command *cobra.Command, paths []string) error {
	hasBase := command.Flag("base").Changed
	switch {
	case d.all && (!hasBase || len(paths) > 0):
		return errors.New("--all compares every environment with a revision; give --base REF, and no path")
	case !hasBase && len(paths) != 2:
		return errors.New("diff takes two paths, OLD and NEW, or else --base REF")
	case hasBase && slices.Contains(paths, source.Stdin):
		return errors.New("with --base, each PATH must lie in the repository")
	}
	return nil
}

func (d *differ) run(command *cobra.Command, paths []string) error {
	d.Paths, d.Stdin, d.Mode, d.Mask = paths, command.InOrStdin(), krm.Describe, d.masker.Mask
	var result review.Review
	var findings []krm.Finding
	if command.Flag("base").Changed {
		result.Environments, findings = d.withBase(command.Context())
	} else {
		result.Environments, findings = d.twoPaths(command.Context())
	}
	failure := cli.PrintFindings(command, findings)
	result.Errors, result.ChangesFirst = errorsAmong(findings), d.masker.TwoEnvironments
	// An error with a line is more likely the change's own than one about the whole run.
	slices.SortStableFunc(result.Errors, func(a, b krm.Finding) int { return min(b.Line, 1) - min(a.Line, 1) })
	err := writeOutput(command, func(w io.Writer) error { return result.Write(w, d.format) })
	if err == nil && failure == nil && d.exitCode && result.Differs() {
		return cli.ErrFound
	}
	return cmp.Or(failure, err)
}

func errorsAmong(findings []krm.Finding) []krm.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f krm.Finding) bool { return f.Severity != krm.Error })
}

func asFindings(err error) []krm.Finding {
	if err == nil {
		return nil
	}
	return []krm.Finding{{Severity: krm.Error, Message: err.Error()}}
}

func (d *differ) twoPaths(ctx context.Context) ([]review.Comparison, []krm.Finding) {
	before, after := d.Options, d.Options
	before.Paths, after.Paths = d.Paths[:1], d.Paths[1:]
	if isAbsent(before) {
		return nil, []krm.Finding{{Severity: krm.Error, File: before.Paths[0], Message: "does not exist; check the path"}}
	}
	environments, _ := render.Environments(after) // with none, the paths are two versions of one
	isEnvironment := func(path string) bool {
		return slices.ContainsFunc(environments, func(e render.Environment) bool {
			return repo.Real(e.Options.Paths[0]) == repo.Real(path)
		})
	}
	d.masker.TwoEnvironments = isEnvironment(before.Paths[0]) && isEnvironment(after.Paths[0])
	comparison, findings := d.compare(ctx, before, render.Environment{Options: after})
	return []review.Comparison{comparison}, findings
}

func (d *differ) withBase(ctx context.Context) ([]review.Comparison, []krm.Finding) {
	if len(d.Paths) == 0 {
		d.Paths = []string{"."}
	}
	var err error
	d.base, err = repo.MergeBase(ctx, source.Dir(d.Paths[0]), d.revision)
	if err != nil {
		return nil, asFindings(err)
	}
	environments, findings := eachPath(d.Options), []krm.Finding(nil)
	if d.all {
		d.listedNow, findings = render.Environments(d.Options)
		d.listedBefore, _ = render.Environments(d.inBase(d.Options)) // its faults are not the change's
		remains := func(e render.Environment) bool { return !leavesOut(d.listedNow, e.Name) }
		environments = slices.Concat(d.listedNow, slices.DeleteFunc(slices.Clone(d.listedBefore), remains))
	}
	compare := func(e render.Environment) (review.Comparison, []krm.Finding) {
		return d.compare(ctx, d.inBase(e.Options), e)
	}
	comparisons, found := render.Each(environments, cli.Progress(), compare)
	if err := d.base.Close(); err != nil {
		return nil, asFindings(err)
	}
	return comparisons, append(findings, found...)
}

// eachPath names the paths only if there are several.
func eachPath(options render.Options) (environments []render.Environment) {
	for _, path := range options.Paths {
		e := render.Environment{Options: options}
		e.Options.Paths = []string{path}
		if len(options.Paths) > 1 {
			e.Name = filepath.Clean(path)
		}
		environments = append(environments, e)
	}
	return environments
}

// leavesOut is false if there is no list.
func leavesOut(list []render.Environment, name string) bool {
	return len(list) > 0 && !slices.ContainsFunc(list, func(e render.Environment) bool { return e.Name == name })
}

func (d *differ) inBase(options render.Options) render.Options {
	options.Paths = []string{options.Paths[0]}
	for _, file := range []*string{&options.Paths[0], &options.ConfigFile, &options.Flags.Sealing.CertificateFile} {
		if *file != "" {
			*file = d.base.Path(*file)
		}
	}
	return options
}

func isAbsent(options render.Options) bool {
	_, err := repo.Stat(options.Paths[0])
	return options.Paths[0] != source.Stdin && errors.Is(err, fs.ErrNotExist)
}

// compare returns the findings of the new side, and notes on the errors of the old.
func (d *differ) compare(
	ctx context.Context, before render.Options, e render.Environment,
) (review.Comparison, []krm.Finding) {
	isNew := isAbsent(before) || leavesOut(d.listedBefore, e.Name)
	wasInBase := d.base != nil && !isNew
	current := render.Result{Side: review.Side{Fault: review.Absent}}
	if !wasInBase || !isAbsent(e.Options) && !leavesOut(d.listedNow, e.Name) {
		current = describeAsRender(ctx, e.Options)
	}
	isUntouched := wasInBase && current.Fault == "" && d.base.Unchanged(current.Looked)
	comparison, findings := review.Comparison{Status: review.Untouched}, current.Findings
	// A missing certificate or lock entry does not break the side, so it hides no change from the reviewer.
	if current.Fault != review.Broken && !isUntouched {
		old, notes := d.describeOldSide(ctx, before, isNew)
		var err error
		comparison, err = review.Compare(old, current.Side, &d.masker)
		findings = slices.Concat(notes, findings, asFindings(err))
	}
	comparison.Name = e.Name
	if current.Failed {
		comparison.Status = review.Failed
	}
	return comparison, findings
}

// describeAsRender fails where a render would, and where the environment's folder would refuse its output.
func describeAsRender(ctx context.Context, options render.Options) render.Result {
	options.AsRender = true
	result := render.Paths(ctx, options)
	if options.OutputDir != "" && !result.Failed {
		_, err := renderOptions{}.folderOf(options, result).Check()
		result.Findings, result.Failed = append(result.Findings, asFindings(err)...), err != nil
	}
	return result
}

// describeOldSide turns the side's errors into notes and drops its warnings, since neither is the change's fault.
func (d *differ) describeOldSide(ctx context.Context, old render.Options, absent bool) (review.Side, []krm.Finding) {
	old.Flags.Strict = false
	result := render.Paths(ctx, old)
	if absent {
		return review.Side{Facts: result.Facts, Config: result.Config, Fault: review.Absent}, nil
	}
	nameFiles := strings.NewReplacer()
	if d.base != nil {
		nameFiles = strings.NewReplacer(repo.Display(d.base.Dir)+"/", d.revision+":", d.base.Dir+"/", d.revision+":")
	}
	return result.Side, krm.Map(errorsAmong(result.Findings), func(finding krm.Finding) krm.Finding {
		// The note has no file of its own, as the line would be that of another version.
		return krm.Finding{Severity: krm.Note, Message: "on the old side: " + nameFiles.Replace(finding.String())}
	})
}
