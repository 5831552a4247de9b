package kustomize

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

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

// fileAtFault returns the innermost kustomization that an error passed through, or "".
func (f *buildFS) fileAtFault(err error) (file string) {
	layers := regexp.MustCompile(`(?:accumulation of|target for|Component' for) path '([^']+)'`)
	for _, layer := range layers.FindAllStringSubmatch(err.Error(), -1) {
		file = cmp.Or(f.kustomizations[layer[1]], file)
	}
	return file
}

// buildMessage returns the safe parts of kustomize's error.
func buildMessage(err error) string {
	if regexp.MustCompile(`external plugins disabled|Plugin.* not enabled`).MatchString(err.Error()) {
		return "the kustomization uses a plugin, and `precast render` runs none; if the plugin is precast, remove it; " +
			"otherwise pipe `kustomize build` into `precast render -`"
	}
	const path = `[\pL\pN _./~+@-]+`
	holes := strings.NewReplacer("PATH", path, "SOURCE", `\[path: "`+path+`"\]`, "POINTER", `[\w./~-]+`,
		"ID", `[\w.\[\]-]+/[\w.:\[\]-]*[\w\]]`)
	text := regexp.MustCompile(`\\+"`).ReplaceAllString(err.Error(), `"`) // each component quotes the error once more
	safe := regexp.MustCompile(holes.Replace(strings.Join(safePhrases, "|"))).FindAllString(text, -1)
	const cure = "; run `kustomize build` for details, which may be secret"
	return cmp.Or(strings.Join(slices.Compact(safe), ": "), "the build failed") + cure
}
