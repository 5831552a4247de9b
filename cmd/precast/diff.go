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

type diffOptions struct {
	render.Options

	all      *bool
	base     string
	format   *formatFlag
	exitCode bool
}

func newDiffCommand() *cobra.Command {
	var options diffOptions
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
		Args: options.checkUsage,
		RunE: options.run,
	}
	cli.AddInputFlags(command, &options.Options)
	cli.AddSealingFlags(command, &options.Options)
	addFindingsFlag(command)
	options.all = addAllFlag(command)
	options.format = addFormatFlag(command, "format", "write the changes", review.ChangeFormats)
	flags := command.Flags()
	flags.StringVar(&options.base, "base", "", "compare each PATH (default: the current folder) with the merge base of `REF`")
	flags.BoolVar(&options.exitCode, "exit-code", false, "exit 3 if there is a difference")
	return command
}

func (o *diffOptions) checkUsage(command *cobra.Command, paths []string) error {
	hasBase := command.Flag("base").Changed
	switch {
	case *o.all && (!hasBase || len(paths) > 0):
		return errors.New("--all compares every environment with a revision; give --base REF, and no path")
	case !hasBase && len(paths) != 2:
		return errors.New("diff takes two paths, OLD and NEW, or else --base REF")
	case hasBase && slices.Contains(paths, source.Stdin):
		return errors.New("with --base, each PATH must lie in the repository")
	}
	return nil
}

func (o *diffOptions) run(command *cobra.Command, paths []string) error {
	d := &differ{masker: new(review.Masker), revision: o.base}
	o.Stdin, o.Mode, o.Mask = command.InOrStdin(), krm.Describe, d.masker.Mask
	var result review.Review
	var findings []krm.Finding
	if command.Flag("base").Changed {
		result, findings = d.withBase(command.Context(), o.Options, paths, *o.all)
	} else {
		result, findings = d.twoPaths(command.Context(), o.Options, paths[0], paths[1])
	}
	failure := printFindings(command, findings)
	result.Errors = errorsAmong(findings)
	err := writeOutput(command, func(w io.Writer) error { return result.Write(w, o.format.value) })
	if err == nil && failure == nil && o.exitCode && result.Differs() {
		return exitError(exitDifferent)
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

// differ renders the sides of a review.
type differ struct {
	masker *review.Masker
	// base has the files of revision. It is nil if two paths are compared.
	base     *repo.Snapshot
	revision string
	// listedBefore and listedNow are the names of the environments, under --all.
	listedBefore, listedNow []string
}

func (d *differ) twoPaths(ctx context.Context, options render.Options, oldPath, newPath string) (review.Review, []krm.Finding) {
	before, after := options, options
	before.Paths, after.Paths = []string{oldPath}, []string{newPath}
	if isAbsent(before) {
		const message = "does not exist; check the path, or compare with a revision by --base"
		return review.Review{}, []krm.Finding{{Severity: krm.Error, File: oldPath, Message: message}}
	}
	environments, _ := render.Environments(after) // with none, the paths are two versions of one
	indexOf := func(path string) int {
		return slices.IndexFunc(environments, func(e render.Environment) bool {
			return repo.Real(e.Options.Paths[0]) == repo.Real(path)
		})
	}
	d.masker.TwoEnvironments = indexOf(oldPath) >= 0 && indexOf(newPath) >= 0
	comparison, findings := d.compare(ctx, "", before, after)
	return review.Review{Environments: []review.Comparison{comparison}, ChangesFirst: d.masker.TwoEnvironments}, findings
}

func (d *differ) withBase(ctx context.Context, options render.Options, paths []string, all bool) (review.Review, []krm.Finding) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	var err error
	d.base, err = repo.MergeBase(ctx, source.Dir(paths[0]), d.revision)
	if err != nil {
		return review.Review{}, asFindings(err)
	}
	var environments []render.Environment
	var findings []krm.Finding
	if all {
		environments, findings = d.environmentsOfBothSides(options)
	} else {
		environments = eachPath(options, paths)
	}
	comparisons, found := render.Each(environments, progressWriter(), func(e render.Environment) (review.Comparison, []krm.Finding) {
		return d.compare(ctx, e.Name, d.inBase(e.Options), e.Options)
	})
	if err := d.base.Close(); err != nil {
		return review.Review{}, asFindings(err)
	}
	return review.Review{Environments: comparisons}, append(findings, found...)
}

// eachPath names the paths only if there are several.
func eachPath(options render.Options, paths []string) (environments []render.Environment) {
	for _, path := range paths {
		options.Paths = []string{path}
		environments = append(environments, render.Environment{Name: filepath.Clean(path), Options: options})
	}
	if len(paths) == 1 {
		environments[0].Name = ""
	}
	return environments
}

// environmentsOfBothSides has those that only the base lists last, with their paths in the base.
func (d *differ) environmentsOfBothSides(options render.Options) ([]render.Environment, []krm.Finding) {
	options.Paths = []string{"."}
	environments, findings := render.Environments(options)
	if len(environments) == 0 {
		return nil, findings
	}
	for _, e := range environments {
		d.listedNow = append(d.listedNow, e.Name)
	}
	earlier, _ := render.Environments(d.inBase(options)) // its faults are not the change's
	for _, e := range earlier {
		d.listedBefore = append(d.listedBefore, e.Name)
		if !slices.Contains(d.listedNow, e.Name) {
			environments = append(environments, e)
		}
	}
	return environments, findings
}

func (d *differ) inBase(options render.Options) render.Options {
	options.Paths = []string{d.base.Path(options.Paths[0])}
	for _, file := range []*string{&options.ConfigFile, &options.Flags.Certificate} {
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

func isLeftOutOf(listed []string, name string) bool {
	return len(listed) > 0 && !slices.Contains(listed, name)
}

// compare returns the findings of the new side, and notes on the errors of the old.
func (d *differ) compare(ctx context.Context, name string, before, after render.Options) (review.Comparison, []krm.Finding) {
	isNew := isAbsent(before) || isLeftOutOf(d.listedBefore, name)
	isRemoved := d.base != nil && !isNew && (isAbsent(after) || isLeftOutOf(d.listedNow, name))
	current, findings := review.Side{Fault: review.Absent}, []krm.Finding(nil)
	status := review.Untouched
	if !isRemoved {
		result := describeAsRender(ctx, after)
		findings = result.Findings
		if result.Failed {
			status = review.Failed
		}
		// A missing certificate or lock entry leaves the objects, so it hides no change from the reviewer.
		if result.Failed && len(result.Objects) == 0 || !isNew && d.base != nil && d.base.Unchanged(result.Looked) {
			return review.Comparison{Name: name, Status: status}, findings
		}
		current = sideOf(result)
	}
	old, notes := d.describeOldSide(ctx, before, isNew)
	comparison, err := review.Compare(old, current, d.masker)
	comparison.Name = name
	if status == review.Failed {
		comparison.Status = status
	}
	return comparison, slices.Concat(notes, findings, asFindings(err))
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

func sideOf(result render.Result) review.Side {
	return review.Side{Objects: result.Objects, Families: result.Families, Facts: result.Facts, Config: result.Config}
}

// describeOldSide turns the side's errors into notes and drops its warnings, since neither is the change's fault.
func (d *differ) describeOldSide(ctx context.Context, options render.Options, absent bool) (review.Side, []krm.Finding) {
	options.Flags.Strict = false
	result := render.Paths(ctx, options)
	side := sideOf(result)
	if absent {
		return review.Side{Facts: side.Facts, Config: side.Config, Fault: review.Absent}, nil
	}
	if result.Failed {
		side.Fault = review.Broken
	}
	nameFiles := strings.NewReplacer()
	if d.base != nil {
		nameFiles = strings.NewReplacer(repo.Display(d.base.Dir)+"/", d.revision+":", d.base.Dir+"/", d.revision+":")
	}
	notes := errorsAmong(result.Findings)
	for i, finding := range notes {
		// The note has no file of its own, as the line would be that of another version.
		notes[i] = krm.Finding{Severity: krm.Note, Message: "on the old side: " + nameFiles.Replace(finding.String())}
	}
	return side, notes
}
