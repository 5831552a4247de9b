package render

import (
	"context"
	"io"
	"path/filepath"
	"slices"

	"github.com/precast-krm/precast/internal/config"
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
		Reader: krm.Reader{Findings: findings}, Stdin: options.Stdin, Skip: append(cfg.Files(), options.OutputDir),
		Root: cfg.Root, UnderArgoCD: cfg.UnderArgoCD, Kinds: m.Kinds,
		Kustomize: kustomize.Options{EnableHelm: cfg.Kustomize.EnableHelm, LoadAnywhere: cfg.LoadsAnywhere()},
	}
	var input []*krm.Object
	for _, path := range options.Paths {
		input = append(input, reader.Read(path)...)
	}
	input = withoutSettings(input, options, cfg, findings)
	result := expand(ctx, m, cfg, input)
	result.Objects = slices.DeleteFunc(result.Objects, (*krm.Object).IsLocalConfig)
	result.Looked = slices.Concat(reader.Looked, cfg.Files(), placesForSettings(options, cfg.Root))
	return result
}

// Sources returns the paths as a rendered folder remembers them: from the top of their
// repository, which is the same in every clone, or from the folder if they lie in none.
func (o Options) Sources() (paths []string) {
	for _, path := range o.Paths {
		from := repo.Of(source.Dir(path), "")
		if from.IsAssumed() {
			from = repo.Root(repo.Real(o.OutputDir))
		}
		if path != source.Stdin {
			path, _ = filepath.Rel(string(from), repo.Real(path)) // both are absolute
		}
		paths = append(paths, path)
	}
	return paths
}
