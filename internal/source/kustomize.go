package source

import (
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/precast-krm/precast/internal/krm"
)

// KustomizeOptions are the flags of `kustomize build` that precast has too.
type KustomizeOptions struct {
	EnableHelm bool
	// LoadAnywhere lets a kustomization read files outside its own folder.
	LoadAnywhere bool
}

func (o KustomizeOptions) krusty() *krusty.Options {
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified
	if o.LoadAnywhere {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	options.PluginConfig.HelmConfig = types.HelmConfig{Enabled: o.EnableHelm, Command: "helm"}
	return options
}

func isKustomization(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// kustomizationIn returns the path of a folder's kustomization, or "".
func kustomizationIn(dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if path := filepath.Join(dir, name); exists(path) {
			return path
		}
	}
	return ""
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// build returns what `kustomize build` would print for dir, and the parents that
// it would leave out as local config.
func (r *Reader) build(dir string) []*krm.Object {
	files := newBuildFS(r, dir)
	built, err := krusty.MakeKustomizer(r.Kustomize.krusty()).Run(files, files.top)
	if files.reported {
		return nil
	}
	if err != nil {
		r.failBuild(dir, err)
		return nil
	}
	var objects []*krm.Object
	originals := newOriginals(dir)
	for _, res := range built.Resources() {
		origin, text, err := unpack(res, files.keepOrigins)
		if err != nil {
			r.failBuild(dir, err)
			return nil
		}
		for _, o := range r.parse(text, kustomizationIn(dir), refuseOther) {
			originals.attach(o, origin)
			objects = append(objects, o)
		}
	}
	return objects
}

// unpack returns a resource's origin, and its text without what precast added.
func unpack(res *resource.Resource, keepOrigin bool) (*resource.Origin, []byte, error) {
	origin, err := res.GetOrigin()
	if err == nil && !keepOrigin {
		err = res.SetOrigin(nil)
	}
	if err == nil {
		err = restoreLocalConfig(res)
	}
	if err != nil {
		return nil, nil, err
	}
	text, err := res.AsYAML()
	return origin, text, err
}

func (r *Reader) failBuild(dir string, err error) {
	r.Findings.Add(krm.Finding{Severity: krm.Error, File: kustomizationIn(dir), Message: "kustomize: " + buildMessage(err)})
}
