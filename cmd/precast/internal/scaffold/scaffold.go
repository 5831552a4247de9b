// Package scaffold is `precast init`. It adds what a repository lacks, and
// overwrites nothing, so it is safe to run again.
package scaffold

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/store/lock"
)

// Options say what [Run] adds.
type Options struct {
	Dir string
	// Environments, each ENV or ENV/CLUSTER, get a folder with settings and a certificate of their own.
	Environments []string
	// Certificate is a file to check and save, or "-" for Stdin.
	Certificate string
	Stdin       io.Reader
	// Seed is the parameter to create. It may hold {env}.
	Seed   string
	Region string
}

type run struct {
	Options

	findings *krm.Findings
	report   *krm.Report
	steps    []string
	created  repo.NewFiles
	// certificate is the checked text of the option.
	certificate []byte
	// dirs are the folders that will be rendered, and targets their settings.
	dirs    []string
	targets []*config.Config
}

// Run sets a repository up, and says what was done and what to run next. After an error, the files are as they were.
func Run(ctx context.Context, options Options) (steps []string, _ []krm.Finding) {
	findings := new(krm.Findings)
	r := &run{Options: options, findings: findings, report: findings.On(nil)}
	// Seeds come last, since they are not taken back.
	createSeeds := func() { r.createSeeds(ctx) }
	writeSettings := func() { r.writeSettings(ctx) }
	for _, step := range []func(){r.checkOptions, writeSettings, r.fillTargets, r.checkEnvironments, createSeeds} {
		step()
		if findings.Failed() {
			if err := r.created.Undo(); err != nil {
				r.report.Errorf(nil, "%v; remove it yourself", err)
			}
			return nil, findings.Sorted()
		}
	}
	next := r.next()
	if r.Dir != "." {
		next = "cd " + quote(r.Dir) + " && " + next
	}
	return append(r.steps, "", "Next, run:", "  "+next), findings.Sorted()
}

func (r *run) checkOptions() {
	for _, name := range r.Environments {
		isBad := func(part string) bool { return len(validation.IsDNS1123Label(part)) > 0 }
		if slices.ContainsFunc(strings.SplitN(name, "/", 2), isBad) {
			r.report.Errorf(nil, `--env %q cannot name an environment; use lower-case letters, digits and "-", `+
				"as in prod, or prod/eu for one of its clusters", name)
		}
	}
	if err := store.CheckRegion(r.Region); err != nil && r.Region != "" {
		r.report.Errorf(nil, "--region: %v", err)
	}
	r.readCertificate()
	if existing := r.existing("*", "*/*"); len(existing) > 0 && len(r.Environments) == 0 {
		r.report.Errorf(nil, "this repository has environments; say which to set up, as in --env %s", existing[0])
	}
	nearest := repo.Of(r.Dir, "").Nearest(r.Dir, config.FileName)
	if nearest != "" && repo.Real(filepath.Dir(nearest)) != repo.Real(r.Dir) {
		r.report.Notef(nil, "%s no longer applies in this folder; to build on it, name it in spec.extends", nearest)
	}
}

// existing returns the names of the environments that have settings, of those that match.
func (r *run) existing(patterns ...string) (names []string) {
	for _, pattern := range patterns {
		files, _ := fs.Glob(os.DirFS(filepath.Join(r.Dir, environmentsDir)), path.Join(pattern, config.FileName))
		for _, file := range files {
			names = append(names, path.Dir(file))
		}
	}
	return names
}

// checkEnvironments looks at the repository as --all will, with the new files in it.
func (r *run) checkEnvironments() {
	for _, name := range r.Environments {
		env, _, _ := strings.Cut(name, "/")
		if clusters := r.existing(env + "/*"); len(clusters) > 0 && len(r.existing(env)) > 0 {
			r.report.Errorf(nil, "%s cannot be both one cluster and several; name each cluster, as in --env %s",
				env, clusters[0])
			return
		}
	}
	top := filepath.Join(r.Dir, config.FileName)
	var listed []render.Environment
	if len(r.Environments) > 0 && config.Top(r.Dir, repo.Root(repo.Real(r.Dir)), r.findings) != nil {
		var findings []krm.Finding
		listed, findings = render.Environments(render.Options{ConfigFile: top})
		for _, finding := range findings {
			r.findings.Add(finding)
		}
	}
	for _, name := range r.Environments {
		dir := path.Join(environmentsDir, name)
		if !slices.ContainsFunc(listed, func(e render.Environment) bool { return e.Name == dir }) {
			r.report.Notef(nil, "%s does not list %s, so --all leaves it out; add it to spec.environments", top, dir)
		}
	}
}

// fillTargets reads their settings back, since those may not be what init wrote, and adds the files that they name.
func (r *run) fillTargets() {
	for _, dir := range r.dirs {
		file := config.ReadFile(filepath.Join(dir, config.FileName), r.findings)
		cfg := config.Load(file, config.Flags{}, config.Host{Root: repo.Of(r.Dir, "")}, r.findings)
		if r.findings.Failed() {
			return
		}
		if r.Region != "" && r.Region != cfg.SSM.Region {
			refuseFlag("--region", cfg, field.NewPath("spec", "ssm", "region"), cmp.Or(cfg.SSM.Region, "nothing"))
		}
		if r.Seed != "" && r.Seed != cfg.Sealing.Seed {
			refuseFlag("--seed", cfg, config.SeedPath, cmp.Or(cfg.Sealing.Seed, "no seed"))
		}
		if cfg.SSM.LockFile != "" {
			empty, _ := lock.Parse(cfg.SSM.LockFile, nil)
			text, _ := empty.Marshal() // it has no entry to fail on
			r.create(cfg.SSM.LockFile, string(text))
		}
		if r.certificate != nil {
			r.saveCertificate(cfg)
		}
		r.targets = append(r.targets, cfg)
	}
}

// refuseFlag reports that settings which exist, and so stay, disagree with a flag.
func refuseFlag(flag string, cfg *config.Config, setting *field.Path, has string) {
	cfg.Errorf(setting,
		"%s names %s here, and init changes no file that exists; edit it to agree with %s", config.FileName, has, flag)
}

// next returns the command for the first thing that a render would lack, or else the render.
func (r *run) next() string {
	flags, path := []string{""}, "."
	if len(r.Environments) > 0 {
		flags, path = krm.Map(r.Environments, func(name string) string { return " --env " + name }), "--all"
	}
	for i, cfg := range r.targets {
		if _, err := os.Stat(cfg.Sealing.CertificateFile); err != nil && cfg.Sealing.CertificateFile != "" {
			return "kubeseal --fetch-cert | precast init" + flags[i] + " --certificate -"
		}
	}
	// Only AWS knows whether the seed exists, and init keeps one that does.
	if seed := r.targets[0].Sealing.Seed; r.Seed == "" && seed != "" {
		return "precast init" + strings.Join(flags, "") + " --seed " + quote(seed)
	}
	if r.targets[0].SSM.LockFile != "" {
		return "precast lock " + path + " && precast render " + path
	}
	return "precast render " + path
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

// quote keeps users' text one word to a shell.
func quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
