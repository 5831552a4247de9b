package render

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/host/kustomize"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/source"
)

// runsPerCore keeps the cores busy while some environments wait for AWS.
const runsPerCore = 2

var certificateFilePath = field.NewPath("spec", "sealing", "certificateFile")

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
	top := findTop(options, findings)
	if top == nil {
		return nil, findings.Sorted()
	}
	dir := filepath.Dir(top.File)
	var all []Environment
	for _, name := range config.EnvironmentsOf(top, repo.Of(dir, hostSettings().Root), findings) {
		e := Environment{Name: name, Options: options}
		e.Options.Paths = []string{filepath.Join(dir, name)}
		e.Options.ConfigFile, e.Options.Progress, e.Options.isEnvironment = "", nil, true
		e.cfg = LoadSettings(e.Options, new(krm.Findings)) // its run reports what is wrong there
		e.Options.OutputDir = e.cfg.OutputOf(e.Options.Paths[0], findings)
		all = append(all, e)
	}
	checkOutputs(all, findings)
	checkKeys(all, findings)
	return all, findings.Sorted()
}

func findTop(options Options, findings *krm.Findings) (top *krm.Object) {
	if options.ConfigFile != "" {
		top = config.ReadFile(options.ConfigFile, findings)
	} else {
		dir := source.Dir(options.Paths[0])
		top = config.Top(dir, repo.Of(dir, hostSettings().Root), findings)
	}
	if top == nil && !findings.Failed() {
		findings.On(nil).Errorf(nil, "--all needs a %s in or above this folder that lists the environments; "+
			"add `environments: [envs/*]` to its spec, or run `precast init --env NAME`", config.FileName)
	}
	return top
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
			findings.On(e.cfg.Source(certificateFilePath)).Errorf(certificateFilePath,
				"%s holds the same key as %s, so the cluster of %s could open the Secrets of %s; fetch each cluster's own, "+
					"or if they share a cluster, name one file in both", file, otherFile, other.Name, e.Name)
		}
	}
}

// Each calls run for each environment, on all cores, and returns the results in order. A finding
// that several have is returned once, with their names. progress is a terminal, or nil.
func Each[T any](all []Environment, progress io.Writer, run func(Environment) (T, []krm.Finding)) ([]T, []krm.Finding) {
	results, findings := make([]T, len(all)), make([][]krm.Finding, len(all))
	line := progressLine{terminal: cmp.Or(progress, io.Discard), total: len(all)}
	if len(all) > 1 {
		defer kustomize.ShareSchema()()
	}
	var group errgroup.Group
	group.SetLimit(runsPerCore * runtime.GOMAXPROCS(0))
	line.add(0)
	for i, e := range all {
		group.Go(func() error {
			results[i], findings[i] = run(e)
			for j := range findings[i] {
				if len(all) > 1 {
					findings[i][j].Environments = []string{e.Name}
				}
			}
			line.add(1)
			return nil
		})
	}
	_ = group.Wait() // no run returns an error
	return results, krm.JoinShared(slices.Concat(findings...))
}

// progressLine counts the environments that are done, and erases itself at the end.
type progressLine struct {
	mutex       sync.Mutex
	terminal    io.Writer
	done, total int
}

func (p *progressLine) add(done int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.done += done
	text := "\r\x1b[K"
	if p.done < p.total {
		text += fmt.Sprintf("%d of %d environments done", p.done, p.total)
	}
	_, _ = io.WriteString(p.terminal, text) // progress is a courtesy
}

// strayPath returns the first of the paths that lies outside every environment of a repository that has some, or "".
func strayPath(options Options, root repo.Root) string {
	if options.ConfigFile != "" || options.isEnvironment {
		return ""
	}
	aside := new(krm.Findings) // these settings may be no part of the run
	for _, path := range options.Paths {
		dir := source.Dir(path)
		top := config.Top(dir, repo.Of(dir, root), aside)
		if top == nil {
			continue
		}
		holdsPath := func(name string) bool {
			return repo.Root(repo.Real(filepath.Join(filepath.Dir(top.File), name))).Contains(repo.Real(dir))
		}
		if !slices.ContainsFunc(config.EnvironmentsOf(top, repo.Of(dir, root), aside), holdsPath) {
			return source.Name(path)
		}
	}
	return ""
}
