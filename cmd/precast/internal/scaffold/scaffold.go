// Package scaffold is `precast init`. It adds what a repository lacks, and
// overwrites nothing, so it is safe to run again.
package scaffold

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/store"
)

var (
	regionPath      = field.NewPath("spec", "ssm", "region")
	seedPath        = field.NewPath("spec", "sealing", "seed")
	certificatePath = field.NewPath("spec", "sealing", "certificateFile")
)

// Options say what [Run] adds.
type Options struct {
	Dir string
	// Environments each get a folder, with settings and a certificate of their own.
	Environments []string
	// Certificate is a file to check and save, or "-" for Stdin.
	Certificate string
	Stdin       io.Reader
	// Seed is the parameter to create. It may hold {env}.
	Seed   string
	Region string
}

// Result says what was done, unless there is an error among its Findings.
type Result struct {
	Steps []string
	// Next is the command to run next.
	Next     string
	Findings []krm.Finding
}

type run struct {
	Options

	findings *krm.Findings
	report   *krm.Report
	steps    []string
	// created holds the new files and folders, to take back after an error.
	created []string
}

// Run sets a repository up. After an error, the files are as they were.
func Run(ctx context.Context, options Options) Result {
	findings := new(krm.Findings)
	r := run{Options: options, findings: findings, report: findings.On(nil)}
	r.checkOptions()
	r.checkSurroundings()
	certificate := r.readCertificate()
	for _, file := range r.files() {
		r.create(file)
	}
	var targets []*config.Config
	for _, dir := range r.targetDirs() {
		targets = append(targets, r.settingsOf(dir))
	}
	for _, cfg := range targets {
		r.saveCertificate(cfg, certificate)
	}
	// Seeds come last, since they are not taken back.
	for _, cfg := range targets {
		r.createSeed(ctx, cfg)
	}
	if findings.Failed() {
		r.undo()
		return Result{Findings: findings.Sorted()}
	}
	return Result{Steps: r.steps, Next: r.next(targets), Findings: findings.Sorted()}
}

func (r *run) checkOptions() {
	for _, name := range r.Environments {
		if len(validation.IsDNS1123Label(name)) > 0 {
			r.report.Errorf(nil, `--env %q cannot name an environment; use lower-case letters, digits and "-"`, name)
		}
	}
	if err := store.CheckRegion(r.Region); err != nil && r.Region != "" {
		r.report.Errorf(nil, "--region: %v", err)
	}
}

// checkSurroundings looks for settings below and above those that init would write.
func (r *run) checkSurroundings() {
	environments, _ := fs.Glob(os.DirFS(r.Dir), environmentsDir+"/*/"+config.FileName)
	if len(environments) > 0 && len(r.Environments) == 0 {
		r.report.Errorf(nil, "this repository has environments; say which to set up, as in --env %s",
			filepath.Base(filepath.Dir(environments[0])))
	}
	nearest := repo.Of(r.Dir, "").Nearest(r.Dir, config.FileName)
	if nearest != "" && repo.Real(filepath.Dir(nearest)) != repo.Real(r.Dir) {
		r.report.Notef(nil, "%s no longer applies in this folder; to build on it, name it in spec.extends", nearest)
	}
}

// targetDirs returns the folders that will be rendered.
func (r *run) targetDirs() (dirs []string) {
	for _, name := range r.Environments {
		dirs = append(dirs, filepath.Join(r.Dir, environmentsDir, name))
	}
	if dirs == nil {
		return []string{r.Dir}
	}
	return dirs
}

// settingsOf reads a folder's settings back, since they may not be those that init wrote.
func (r *run) settingsOf(dir string) *config.Config {
	if r.findings.Failed() {
		return nil
	}
	file := config.ReadFile(filepath.Join(dir, config.FileName), r.findings)
	cfg := config.Load(file, config.Flags{}, config.Environment{Root: repo.Of(r.Dir, "")}, r.findings)
	if !r.findings.Failed() && r.Region != "" && r.Region != cfg.SSM.Region {
		r.refuseFlag("--region", cfg, regionPath, cmp.Or(cfg.SSM.Region, "nothing"))
	}
	return cfg
}

// refuseFlag reports that settings which exist, and so stay, disagree with a flag.
func (r *run) refuseFlag(flag string, cfg *config.Config, path *field.Path, has string) {
	r.findings.On(cfg.Source(path)).Errorf(path,
		"%s names %s here, and init changes no file that exists; edit it to agree with %s", config.FileName, has, flag)
}
