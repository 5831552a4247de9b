package render

import (
	"context"
	"io"
	"slices"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/host/argocd"
	"github.com/precast-krm/precast/internal/host/kustomize"
	"github.com/precast-krm/precast/internal/krm"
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
	// RequireSettings makes it an error if there is neither.
	RequireSettings bool
	Flags           config.Flags

	// Mode and Mask, which may be nil, go into the [krm.Run].
	Mode krm.Mode
	Mask func(secret []byte) string
	// RequireSeed and Progress go into the [config.Environment].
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
	m.Mode = max(m.Mode, options.Mode)
	if options.Mask != nil {
		m.Mask = options.Mask
	}
	reader := source.Reader{
		Reader: krm.Reader{Findings: findings}, Stdin: options.Stdin, Skip: append(cfg.Files(), options.OutputDir),
		Root: cfg.Root, UnderArgoCD: argocd.FromEnv().Name != "", Kinds: m.Kinds,
		Kustomize: kustomize.Options{EnableHelm: cfg.Kustomize.EnableHelm, LoadAnywhere: cfg.LoadsAnywhere()},
	}
	var input []*krm.Object
	for _, path := range options.Paths {
		objects := reader.Read(path)
		if len(objects) == 0 && !findings.Failed() {
			const message = "holds no objects; check the path, or the command that wrote it"
			findings.Add(krm.Finding{Severity: krm.Warning, File: source.Name(path), Message: message})
		}
		input = append(input, objects...)
	}
	input = slices.DeleteFunc(input, func(o *krm.Object) bool { return isSettings(o, cfg, findings) })
	result := expand(ctx, m, cfg, input)
	result.Objects = slices.DeleteFunc(result.Objects, (*krm.Object).IsLocalConfig)
	result.Looked = slices.Concat(reader.Looked, cfg.Files(), placesForSettings(options, cfg.Root))
	return result
}

// placesForSettings returns each path at which a settings file would count.
func placesForSettings(options Options, known repo.Root) (places []string) {
	if options.ConfigFile != "" {
		places = append(places, options.ConfigFile)
	}
	for _, path := range options.Paths {
		dir := source.Dir(path)
		places = append(places, repo.Of(dir, known).Places(dir, config.FileName)...)
	}
	return places
}

// LoadSettings returns the settings that [Paths] would use.
func LoadSettings(options Options, findings *krm.Findings) *config.Config {
	env := hostSettings()
	env.RequireSeed, env.Progress = env.RequireSeed || options.RequireSeed, options.Progress
	env.StrayPath = strayPath(options, env.Root)
	return config.Load(findSettings(options, env.Root, findings), options.Flags, env, findings)
}

// findSettings returns the settings that all the paths share.
func findSettings(options Options, root repo.Root, findings *krm.Findings) *krm.Object {
	if options.ConfigFile != "" {
		return config.ReadFile(options.ConfigFile, findings)
	}
	var nearest string
	for i, path := range options.Paths {
		file := config.Nearest(source.Dir(path), repo.Of(source.Dir(path), root), findings)
		if i > 0 && file != nearest {
			findings.On(nil).Errorf(nil, "%s and %s do not share one nearest %s; "+
				"choose the settings with --config, or render them apart", options.Paths[0], path, config.FileName)
			return nil
		}
		nearest = file
	}
	if nearest == "" {
		reportNoSettings(options.RequireSettings, findings)
		return nil
	}
	return config.ReadFile(nearest, findings)
}

// isSettings reports whether an object is a Precast, which no cluster
// knows. It warns of one whose author may think that it applies.
func isSettings(o *krm.Object, cfg *config.Config, findings *krm.Findings) bool {
	if o.ID.GroupKind != config.Kind {
		return false
	}
	inUse := slices.ContainsFunc(cfg.Files(), func(file string) bool { return repo.Real(file) == repo.Real(o.File) })
	if !inUse && !host.IsFunctionConfig(o.Annotations) && !o.IsLocalConfig() {
		findings.On(o).Warnf(nil, "settings among the input have no effect; pass them with --config, or mark them %s",
			host.LocalConfigAnnotation)
	}
	return true
}
