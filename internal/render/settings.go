package render

import (
	"os"
	"slices"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/host/argocd"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/source"
)

func hostSettings() config.Host {
	app := argocd.FromEnv()
	return config.Host{
		HostNamespace: app.Namespace, Root: app.Root, RequireSeed: app.Name != "", Lacks: app.Lacks,
		UnderArgoCD: app.Name != "", SharedFile: os.Getenv("PRECAST_CONFIG"),
	}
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
	env.AsRender, env.ToFolder = options.AsRender, options.OutputDir != ""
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
		file := config.Nearest(source.Dir(path), root, findings)
		if i > 0 && file != nearest {
			findings.On(nil).Errorf(nil, "%s and %s do not share one nearest %s; "+
				"choose the settings with --config, or render them apart", options.Paths[0], path, config.FileName)
			return nil
		}
		nearest = file
	}
	if nearest == "" {
		requireUnderArgoCD(findings)
		return nil
	}
	return config.ReadFile(nearest, findings)
}

// requireUnderArgoCD is for a run without settings. The defaults may move or drop objects, which Argo CD would prune.
func requireUnderArgoCD(findings *krm.Findings) {
	app, report := argocd.FromEnv(), findings.On(nil)
	switch {
	case app.Name == "" || findings.Failed():
	case app.Partial:
		report.Errorf(nil, "there is no %s in the part of the repository that Argo CD sent; add the file's path to the "+
			"app's annotation %s, as in .;/%[1]s", config.FileName, argocd.GeneratePathsAnnotation)
	default:
		report.Errorf(nil, "there is no %s in or above the app's folder; add one to the repository, even if it is empty",
			config.FileName)
	}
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
