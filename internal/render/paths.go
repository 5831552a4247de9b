package render

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/host/argocd"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/outdir"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/source"
)

// Options say what [Paths] reads, and with which settings.
type Options struct {
	// Paths are files, folders, kustomizations and [source.Stdin].
	Paths []string
	Stdin io.Reader
	// OutputDir is not read, even if it lies under one of Paths.
	OutputDir string

	// ConfigFile replaces the nearest precast.yaml.
	ConfigFile string
	Flags      config.Flags

	// Mode and Mask, which may be nil, go into the [krm.Run].
	Mode krm.Mode
	Mask krm.Mask
	// AsRender, RequireSeed and Progress go into the [config.Host].
	AsRender    bool
	RequireSeed bool
	Progress    io.Writer

	isEnvironment bool
}

// Paths returns the manifests for a cluster: the input and its children,
// without local config.
func Paths(ctx context.Context, options Options) Result {
	findings := new(krm.Findings)
	cfg := LoadSettings(options, findings)
	m := newMerger(cfg, findings)
	m.Mode, m.Mask = max(m.Mode, options.Mode), options.Mask
	reader := source.Reader{
		Reader: krm.Reader{Findings: findings}, Stdin: options.Stdin, Config: cfg, Output: options.OutputDir, Kinds: m.Kinds,
	}
	var input []*krm.Object
	for _, path := range options.Paths {
		dir := source.Dir(path)
		reader.Looked = append(reader.Looked, repo.Of(dir, cfg.Root).Places(dir, config.FileName)...)
		input = append(input, reader.Read(path)...)
	}
	input = withoutSettings(input, options, cfg, findings)
	result := expand(ctx, m, cfg, input)
	result.Objects = slices.DeleteFunc(result.Objects, (*krm.Object).IsLocalConfig)
	result.Looked = slices.Concat(reader.Looked, cfg.Files())
	if options.ConfigFile != "" { // it is not among the files if it is empty
		result.Looked = append(result.Looked, options.ConfigFile)
	}
	return result
}

// Sources returns the paths as a rendered folder remembers them.
func (o Options) Sources() (paths []string) {
	for _, path := range o.Paths {
		if path != source.Stdin {
			base := outdir.Folder{Path: o.OutputDir}.Base(source.Dir(path))
			path, _ = filepath.Rel(base, repo.Real(path)) // both are absolute
		}
		paths = append(paths, path)
	}
	return paths
}

func hostSettings() config.Host {
	env := argocd.FromEnv()
	env.SharedFile = os.Getenv("PRECAST_CONFIG")
	return env
}

// LoadSettings returns the settings that [Paths] would use.
func LoadSettings(options Options, findings *krm.Findings) *config.Config {
	env := hostSettings()
	env.RequireSeed, env.Progress = env.RequireSeed || options.RequireSeed, options.Progress
	env.AsRender, env.ToFolder = options.AsRender, options.OutputDir != ""
	env.StrayPath = strayPath(options, env.Root)
	return config.Load(findSettings(options, env, findings), options.Flags, env, findings)
}

// findSettings returns the settings that all the paths share.
func findSettings(options Options, env config.Host, findings *krm.Findings) *krm.Object {
	if options.ConfigFile != "" {
		return config.ReadFile(options.ConfigFile, findings)
	}
	var nearest string
	for i, path := range options.Paths {
		file := config.Nearest(source.Dir(path), env.Root, findings)
		if i > 0 && file != nearest {
			findings.On(nil).Errorf(nil, "%s and %s do not share one nearest %s; "+
				"choose the settings with --config, or render them apart", options.Paths[0], path, config.FileName)
			return nil
		}
		nearest = file
	}
	if nearest != "" {
		return config.ReadFile(nearest, findings)
	}
	if env.UnderArgoCD && !findings.Failed() {
		// The defaults may move or drop objects, which Argo CD would prune.
		findings.On(nil).Errorf(nil, "there is no %s in or above the app's folder; add one, even if it is empty, and list "+
			"it if the app has the annotation argocd.argoproj.io/manifest-generate-paths, as in .;/%[1]s", config.FileName)
	}
	return nil
}

// withoutSettings takes out the Precast objects, which no cluster knows. One that does not apply
// is an error, as its author may rely on it, unless the settings were chosen by name.
func withoutSettings(input []*krm.Object, options Options, cfg *config.Config, findings *krm.Findings) []*krm.Object {
	return slices.DeleteFunc(input, func(o *krm.Object) bool {
		if o.ID.GroupKind != config.Kind {
			return false
		}
		inUse := slices.ContainsFunc(cfg.Files(), func(file string) bool { return repo.Real(file) == repo.Real(o.File) })
		if !inUse && options.ConfigFile == "" && !host.IsFunctionConfig(o.Annotations) {
			findings.On(o).Errorf(nil, "these settings lie among the input, and would have no effect; "+
				"render their folder by itself, or choose the settings with --config")
		}
		return true
	})
}
