package pipeline

import (
	"context"
	"io"
	"slices"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/source"
)

// Options say what [Render] reads, and with which settings.
type Options struct {
	// Paths are files, folders, kustomizations and [source.Stdin].
	Paths []string
	Stdin io.Reader
	// OutputDir is not read, even if it lies under one of Paths.
	OutputDir string
	Kustomize source.KustomizeOptions

	// ConfigFile replaces the nearest precast.yaml.
	ConfigFile string
	Flags      config.Flags

	// These go into the [config.Config] fields of the same names.
	RequireSeed bool
	Mask        func(secret []byte) string
	Progress    io.Writer
}

// Render returns the manifests for a cluster: the input and its children,
// without local config.
func Render(ctx context.Context, options Options) Result {
	findings := new(krm.Findings)
	cfg := config.Load(findSettings(options, findings), options.Flags, findings)
	cfg.RequireSeed = cfg.RequireSeed || options.RequireSeed
	cfg.Mask, cfg.Progress = options.Mask, options.Progress
	r := newRun(cfg, findings)

	reader := source.Reader{
		Stdin:     options.Stdin,
		Skip:      append(cfg.Files(), options.OutputDir),
		Kustomize: options.Kustomize,
		Functions: r.functions,
		Findings:  findings,
	}
	var input []*krm.Object
	for _, path := range options.Paths {
		objects := reader.Read(path)
		if len(objects) == 0 && !findings.Failed() {
			findings.Add(krm.Finding{Severity: krm.Warning, File: source.Name(path), Message: "holds no objects; check the path, or the command that wrote it"})
		}
		input = append(input, objects...)
	}
	input = slices.DeleteFunc(input, func(o *krm.Object) bool { return isSettings(o, cfg, findings) })

	result := r.expand(ctx, input)
	result.Objects = slices.DeleteFunc(result.Objects, (*krm.Object).IsLocalConfig)
	return result
}

// findSettings returns the settings that all the paths share.
func findSettings(options Options, findings *krm.Findings) *krm.Object {
	if options.ConfigFile != "" {
		return config.ReadFile(options.ConfigFile, findings)
	}
	var nearest string
	for i, path := range options.Paths {
		file := config.Nearest(source.Dir(path), findings)
		if i > 0 && file != nearest {
			findings.On(nil).Errorf(nil, "%s and %s do not share one nearest %s; choose the settings with --config, or render them apart",
				options.Paths[0], path, config.FileName)
			return nil
		}
		nearest = file
	}
	if nearest == "" {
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
	if _, isFunctionConfig := o.Annotations[krm.FunctionAnnotation]; !inUse && !isFunctionConfig && !o.IsLocalConfig() {
		findings.On(o).Warnf(nil, "settings among the input have no effect; pass them with --config, or mark them %s", krm.LocalConfigAnnotation)
	}
	return true
}
