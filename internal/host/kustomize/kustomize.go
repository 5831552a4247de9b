// Package kustomize builds kustomizations, and serves kustomize as a transformer.
package kustomize

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	settings "github.com/precast-krm/precast/api/settings/v1alpha1"
	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/yamltree"
)

// IsFile reports whether path has the name of a kustomization.
func IsFile(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// FileIn returns the path of a folder's kustomization, or "".
func FileIn(dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if _, err := repo.Lstat(filepath.Join(dir, name)); err == nil {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// Build returns what `kustomize build` would print for dir, and the parents that
// it would leave out as local config.
func Build(dir string, root repo.Root, options settings.Kustomize, kinds krm.Kinds, reader *krm.Reader) []*krm.Object {
	var f *buildFS
	var objects []*krm.Object
	var err error
	for wants := besideOthers; f == nil || f.wants > f.has; wants = f.wants {
		f = &buildFS{
			FileSystem: filesys.MakeFsOnDisk(), has: wants,
			reader: reader, options: options, root: root, dir: dir, top: repo.Real(dir),
			kustomizations: map[string]string{}, resources: map[string]int{}, patches: map[string]int{},
		}
		f.hold(func() { objects, err = f.run(kinds) })
	}
	top := FileIn(dir)
	for _, line := range safeLogLines.FindAllString(f.logged.String(), -1) {
		f.addFinding(krm.Note, top, 0, line)
	}
	if err != nil && !f.reported {
		// The innermost kustomization that the error passed through is at fault.
		file, layers := top, regexp.MustCompile(`(?:accumulation of|target for|Component' for) path '([^']+)'`)
		for _, layer := range layers.FindAllStringSubmatch(err.Error(), -1) {
			file = cmp.Or(f.kustomizations[layer[1]], file)
		}
		f.addFinding(krm.Error, file, 0, buildMessage(err))
	}
	return objects
}

func (f *buildFS) addFinding(severity krm.Severity, file string, line int, message string) {
	f.reader.Findings.Add(krm.Finding{Severity: severity, File: file, Line: line, Message: "kustomize: " + message})
}

// run returns the results of the build, without what precast added.
func (f *buildFS) run(kinds krm.Kinds) (_ []*krm.Object, err error) {
	defer func() {
		if failure := recover(); failure != nil { // as kustomize does on a schema that it cannot parse
			err = fmt.Errorf("%v", failure)
		}
	}()
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified
	options.PluginConfig.HelmConfig = types.HelmConfig{Enabled: f.options.EnableHelm, Command: "helm"}
	if f.options.LoadRestrictor == types.LoadRestrictionsNone.String() {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	built, err := krusty.MakeKustomizer(options).Run(f, f.top)
	if err != nil || f.reported {
		return nil, err
	}
	resources := built.Resources()
	objects := parallel.Map(resources, func(res *resource.Resource) *krm.Object {
		o := krm.FromTree(res.YNode(), "")
		o.Origin = f.unstamp(res)
		return o
	})
	followReferences(objects, kinds, f.reader.Findings)
	read, errs, top := make([][]*krm.Object, len(objects)), make([]error, len(objects)), FileIn(f.dir)
	parallel.Each(parallel.Cores(), resources, func(i int, res *resource.Resource) {
		if takeAnnotation(res, keptLocalConfig) != "" {
			if !kinds.Has(objects[i].ID.GroupKind) {
				return
			}
			mark := yamltree.NewString("true")
			res.SetYNode(yamltree.With(res.YNode(), mark, "metadata", "annotations", host.LocalConfigAnnotation))
		}
		for _, key := range historyAnnotations {
			takeAnnotation(res, key)
		}
		text, err := res.AsYAML()
		read[i], errs[i] = f.reader.Parse(text, cmp.Or(objects[i].File, top), krm.RefuseOther), err
		for _, o := range read[i] {
			o.Written = objects[i].Written
		}
	})
	return slices.Concat(read...), cmp.Or(errs...)
}

// safeLogLines are what kustomize logs about vars, up to where it would quote a value.
var safeLogLines = regexp.MustCompile(`well-defined vars that .*|bad replacement type=\S+`)

// safePhrases are the parts of kustomize's errors that quote no value. Others may
// quote literals, patches or whole objects. PATH stands for a file's path, SOURCE for
// a patch's, POINTER for a field's, and ID for an object's identity. A phrase starts
// with kustomize's own words, or a value could pass for one.
var safePhrases = []string{
	`(accumulating|merging) resources from 'PATH'`, `Found multiple kustomization files`, `missing Resource metadata`,
	`merging from path 'PATH'`, `no chart found at 'PATH'`,
	`(lstat|stat|open|read) PATH: (no such file or directory|permission denied|is a directory)`,
	`security; file 'PATH' is not in or below 'PATH'`, `new root 'PATH' cannot be absolute`, `cycle detected`,
	`unable to find one of [^\n]{1,70} in directory 'PATH'`, `expected kind (!= )?'Component' for path 'PATH'`,
	`invalid Kustomization`, `json: unknown field "[\w-]+"`, `kustomization.yaml is empty`, `(kind|apiVersion) should be`,
	`json: cannot unmarshal \w+ into Go struct field [\w.]+ of type [\w.\[\]]+`, `failed to run '\S*git `,
	`may not add resource with an already registered id: ID`, `no matches for Id ID`,
	`failed to find unique target for patch ID`, `no resource matches strategic merge patch "ID"`,
	`nothing selected by ID`, `multiple matches for selector`, `found multiple possible referrals: ID(, ID)*`,
	`missing (metadata\.name|kind)`, `invalid map key`, `cannot decode`, `namespace transformation produces I. conflict`,
	`patch and path can't be set at the same time`,
	`must specify (one of patch and path|a target for (JSON )?patch( SOURCE)?)`,
	`unable to parse SM or JSON patch( from SOURCE)?`, `wrong node kind`,
	`(add|remove|replace|move|copy) operation does not apply`,
	`doc is missing (path|key)(: "?POINTER"?)?`, `error in \w+ for path: 'POINTER'`, `Unable to remove nonexistent key`,
	`Unexpected kind`, `testing value POINTER failed`,
	`Multiple Strategic-Merge Patches in one .patches. entry [^:]+(: SOURCE)?`,
	`unable to find field "[^"\n]+" in replacement target`, `fieldPath .PATH. is missing for replacement source ID`,
	`options.index \d+ is out of bounds`, `invalid literal source`, `env source files: \[PATH\]`,
	`has invalid utf8 bytes`, `illegally repeats the key .PATH.`, `Name:"[\w.-]+", Namespace:"[\w-]*"`,
	`does not exist; cannot merge or replace`, `behavior must be merge or replace`,
	`resource with name [\w.-]+ does not match a config`, `var '\{\w+ [^'\n]*' cannot be mapped to a field`,
	`target must specify resources to select`, `unable to find patch target`, `error parsing regexp`,
	`considering field 'POINTER' of object ID`, `mapping key "[\w./-]+" already defined`, `json: unsupported type`,
	`the field 'sortOptions.order' must be one of \[[\w, ]+\]`, `unable to load builtin \w+`,
	`must specify --enable-helm`, `no repo specified for pull`, `unable to run: 'helm \w+`, `executable file not found`,
	`(execution|parse) error at \(PATH:[\d:]+\)`, `invalid schema file`, `the specified OpenAPI version is not built in`,
}

// buildMessage returns the safe parts of kustomize's error.
func buildMessage(err error) string {
	switch {
	case regexp.MustCompile(`external plugins disabled|Plugin.* not enabled`).MatchString(err.Error()):
		return "the kustomization uses a plugin, and `precast render` runs none; if the plugin is precast, remove it; " +
			"otherwise pipe `kustomize build` into `precast render -`"
	case strings.Contains(err.Error(), `exec: "helm": executable file not found`):
		return "the kustomization has a chart, and there is no helm on PATH; install Helm"
	}
	const path = `[\pL\pN _./~+@-]+`
	holes := strings.NewReplacer("PATH", path, "SOURCE", `\[path: "`+path+`"\]`, "POINTER", `[\w./~-]+`,
		"ID", `[\w.\[\]-]+/[\w.:\[\]-]*[\w\]]`)
	text := regexp.MustCompile(`\\+"`).ReplaceAllString(err.Error(), `"`) // each component quotes the error once more
	safe := regexp.MustCompile(holes.Replace(strings.Join(safePhrases, "|"))).FindAllString(text, -1)
	const cure = "; run `kustomize build` for details, which may be secret"
	return cmp.Or(strings.Join(slices.Compact(safe), ": "), "the build failed") + cure
}
