package render

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/precast-krm/precast/functions/ssm"
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/host/kustomize"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/source"
)

// runsPerCore keeps the cores busy while some environments wait for AWS.
const runsPerCore = 2

// Environment is a folder that is rendered for one cluster.
type Environment struct {
	// Name is the folder's path from the settings that list it, such as envs/prod.
	Name string
	// Options render it, with its own settings. OutputDir is its setting output, if it has one.
	Options Options

	cfg *config.Config
}

// Environments returns those that options.ConfigFile lists or, without one, the nearest settings that
// list any, from options.Paths[0] upwards. It returns them even if two clash, which is an error.
func Environments(options Options) ([]Environment, []krm.Finding) {
	findings := new(krm.Findings)
	known := hostSettings().Root
	var top *krm.Object
	if options.ConfigFile != "" {
		top = config.ReadFile(options.ConfigFile, findings)
	} else {
		top = config.Top(source.Dir(options.Paths[0]), known, findings)
	}
	if top == nil && !findings.Failed() {
		findings.On(nil).Errorf(nil, "--all needs a %s in or above this folder that lists the environments; "+
			"add `environments: [envs/*]` to its spec, or run `precast init --env NAME`", config.FileName)
	}
	var all []Environment
	for _, name := range config.EnvironmentsOf(top, known, findings) {
		e := Environment{Name: name, Options: options}
		e.Options.Paths = []string{filepath.Join(filepath.Dir(top.File), name)}
		e.Options.ConfigFile, e.Options.Progress, e.Options.isEnvironment = "", nil, true
		e.cfg = LoadSettings(e.Options, new(krm.Findings)) // its run reports what is wrong there
		e.Options.OutputDir = e.cfg.OutputOf(e.Options.Paths[0], findings)
		all = append(all, e)
	}
	checkOutputs(all, findings)
	checkKeys(all, findings)
	return all, findings.Sorted()
}

// checkOutputs refuses a folder within another too, since whatever deploys the outer one would deploy both.
func checkOutputs(all []Environment, findings *krm.Findings) {
	outputs := make([]repo.Root, len(all))
	for i, e := range all {
		if e.Options.OutputDir == "" {
			continue
		}
		outputs[i] = repo.Root(repo.Real(e.Options.OutputDir))
		other := slices.IndexFunc(outputs[:i], func(output repo.Root) bool {
			return output.Contains(string(outputs[i])) || outputs[i].Contains(string(output))
		})
		if other >= 0 {
			findings.On(e.cfg.Source(config.OutputPath)).Errorf(config.OutputPath,
				"%s and %s would both be written into %s; give each a folder of its own, as with rendered/{env}",
				all[other].Name, e.Name, min(all[other].Options.OutputDir, e.Options.OutputDir))
		}
	}
}

// checkKeys finds a certificate that was fetched from the wrong cluster.
func checkKeys(all []Environment, findings *krm.Findings) {
	first := map[string]Environment{}
	for _, e := range all {
		certificate, err := seal.ReadCertificate(e.cfg)
		if err != nil || e.cfg.Sealing.CertificateFile == "" {
			continue
		}
		key, file := string(certificate.RawSubjectPublicKeyInfo), e.cfg.Sealing.CertificateFile
		other, taken := first[key]
		if !taken {
			first[key] = e
		} else if otherFile := other.cfg.Sealing.CertificateFile; repo.Real(otherFile) != repo.Real(file) {
			findings.On(e.cfg.Source(config.CertificateFilePath)).Errorf(config.CertificateFilePath,
				"%s holds the same key as %s, so the cluster of %s could open the Secrets of %s; fetch each cluster's own, "+
					"or if they share a cluster, name one file in both", file, otherFile, other.Name, e.Name)
		}
	}
}

// Each calls run for each environment, on all cores, and returns the results in order. A finding
// that several have is returned once, with their names. progress is a terminal, or nil.
func Each[T any](all []Environment, progress io.Writer, run func(Environment) (T, []krm.Finding)) ([]T, []krm.Finding) {
	results, findings := make([]T, len(all)), make([][]krm.Finding, len(all))
	if len(all) == 1 {
		results[0], findings[0] = run(all[0])
		return results, krm.JoinShared(findings[0])
	}
	kustomize.ParseSchema()
	progress = cmp.Or(progress, io.Discard)
	const eraseLine = "\r\x1b[K"
	defer fmt.Fprint(progress, eraseLine)
	var mutex sync.Mutex
	var done int
	parallel.Each(runsPerCore*parallel.Cores(), all, func(i int, e Environment) {
		results[i], findings[i] = run(e)
		for j := range findings[i] {
			findings[i][j].Environments = []string{e.Name}
		}
		mutex.Lock()
		defer mutex.Unlock()
		done++
		fmt.Fprintf(progress, eraseLine+"%d of %d environments done", done, len(all))
	})
	return results, krm.JoinShared(slices.Concat(findings...))
}

// strayPath returns the first of the paths that lies outside every environment of a repository that has some, or "".
func strayPath(options Options, root repo.Root) string {
	if options.ConfigFile != "" || options.isEnvironment {
		return ""
	}
	aside := new(krm.Findings) // these settings may be no part of the run
	for _, path := range options.Paths {
		dir := source.Dir(path)
		top := config.Top(dir, root, aside)
		holdsPath := func(name string) bool {
			return repo.Root(repo.Real(filepath.Join(filepath.Dir(top.File), name))).Contains(repo.Real(dir))
		}
		if top != nil && !slices.ContainsFunc(config.EnvironmentsOf(top, root, aside), holdsPath) {
			return source.Name(path)
		}
	}
	return ""
}

// Reads returns what each render would read, with no AWS access. Of the findings
// it keeps those that a render would fail on or warn of, and not the advice.
func Reads(ctx context.Context, all []Environment, progress io.Writer) ([]ssm.RenderReads, []krm.Finding) {
	return Each(all, progress, func(e Environment) (ssm.RenderReads, []krm.Finding) {
		e.Options.Mode = krm.Describe
		result := Paths(ctx, e.Options)
		reads := ssm.RenderReads{
			Path: source.Name(e.Options.Paths[0]), Config: result.Config, Reads: result.Reads,
			Empty: len(result.Objects)+len(result.Families) == 0,
		}
		if e.Options.isEnvironment {
			reads.Environments = []string{e.Name}
		}
		return reads, slices.DeleteFunc(result.Findings, func(f krm.Finding) bool { return f.Severity == krm.Note })
	})
}

// Apart returns the renders that the paths stand for, each named by its folders.
func Apart(options Options) (renders []Environment) {
	for _, paths := range krm.GroupBy(options.Paths, options.renderKey) {
		options.Paths = paths
		folders := krm.Map(krm.Map(paths, source.Dir), filepath.Clean)
		renders = append(renders, Environment{Name: strings.Join(slices.Compact(folders), ","), Options: options})
	}
	return renders
}

// renderKey is the same for paths that would be rendered together: each kustomization
// is alone, and any other path is with those that share its settings.
func (o Options) renderKey(path string) string {
	if kustomize.IsFile(path) || kustomize.FileIn(path) != "" {
		return repo.Real(source.Dir(path))
	}
	// The run reports what is wrong with them.
	return cmp.Or(o.ConfigFile, config.Nearest(source.Dir(path), hostSettings().Root, new(krm.Findings)))
}
