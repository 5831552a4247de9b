package ssm

import (
	"errors"
	"regexp"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/yamltree"
)

var (
	plainPath = field.NewPath("spec", "ssm", "plain")
	// substitutedPattern matches what Flux's substitution changes: a variable, or the escape for a dollar sign.
	substitutedPattern = regexp.MustCompile(`\$[{$]`)
)

// readPlain returns nil if no parameter may be written in the clear.
func readPlain(cfg *config.Config) *allowList {
	if len(cfg.SSM.Plain) == 0 {
		return nil
	}
	if cfg.Limits != nil && !cfg.IsShared(plainPath) {
		cfg.Errorf(plainPath, "under limits, only the file that PRECAST_CONFIG names may set this; move it there")
	}
	return readOwnAllowList(cfg, cfg.SSM.Plain, plainPath, store.CheckPrefix)
}

// mayBePlain reports whether a reference in this field is [run.readConfigMap]'s to judge.
func (r *run) mayBePlain(o *krm.Object, path *field.Path) bool {
	isEntry := yamltree.IsMapping(yamltree.Get(o.Tree(), "data")) && path.Root().String() == "data"
	return r.settings.plain != nil && o.ID.GroupKind == krm.ConfigMapKind && isEntry
}

// readConfigMap returns nil for a ConfigMap that is not precast's to fill.
func (r *run) readConfigMap(o *krm.Object) *source {
	if r.settings.plain == nil || r.mayHoldAnyText(o) || !o.MayContain("ref+") {
		return nil
	}
	s := r.newSource(o)
	for key, value := range yamltree.Pairs(yamltree.Get(o.Tree(), "data")) {
		s.addPlainEntry(key.Value, value)
	}
	switch {
	case len(s.entries) == 0:
		return nil
	case r.InPlace:
		s.report.Errorf(s.entries[0].path, "ssm.plain does not work in a function, since kpt would write the value "+
			"over its reference; use `precast render`, or move this to a Secret")
	case r.cfg.SSM.Offline:
		s.report.Errorf(s.entries[0].path, "ssm.offline is set, so this cannot be read; move it to a Secret")
	}
	for path, request := range s.requests() {
		if err := r.allowInTheClear(request, o.ID.Namespace); err != nil {
			s.report.Errorf(path, "%v, or move the reference to a Secret", err)
		}
	}
	r.readRoll(s)
	r.checkReads(s)
	return s
}

func (s *source) addPlainEntry(key string, value *yamltree.Node) {
	path := field.NewPath("data").Key(key)
	yamltree.Scalars(value, path, func(at *field.Path, written string) {
		if !ref.NamesParameter(written) {
			return
		}
		text, err := s.parseEntry(key, written)
		if at != path {
			err = errors.New("a ConfigMap's entry is text, not a list or a mapping; put it in a | block")
		}
		if err != nil {
			s.report.Errorf(path, "%v", err)
		}
		s.entries = append(s.entries, entry{key, path, text})
	})
}

func (r *run) allowInTheClear(request store.Request, namespace string) error {
	switch {
	case request.Name.IsSecret():
		return errors.New("a secret of Secrets Manager is never written in the clear; use a parameter")
	case r.settings.seed != nil && reaches(request, r.settings.seed.Name):
		return errors.New("the sealing seed is never written in the clear; name something else")
	}
	return r.settings.plain.check(request, namespace)
}

// fillConfigMap looks at the types first, so that not even an error's cause tells of a SecureString's value.
func (s *source) fillConfigMap(results fetched) bool {
	for path, request := range s.requests() {
		for _, p := range results[request].Parameters {
			if p.Type != store.String && p.Type != store.StringList {
				s.report.Errorf(path, "%s is not of the type String or StringList, and no other is written in the clear; "+
					"move the reference to a Secret, or in a parameters file give the item its Type", request.Name.Describe())
			}
		}
	}
	if s.failed() {
		return false
	}
	s.filled = s.values(results)
	s.checkSize(s.filled)
	for _, e := range s.entries {
		if text := s.filled[e.key].Reveal(); !utf8.ValidString(text) || ref.NamesParameter(text) {
			s.report.Errorf(e.path, "the value is not UTF-8 text, or holds a reference itself; move this to a Secret")
		}
	}
	s.keepFromFlux(results)
	if len(s.readers) > 0 {
		s.copyConfigMap()
	}
	return !s.failed()
}

// keepFromFlux switches Flux's substitution off if it would change a value, unless the ConfigMap itself needs it.
func (s *source) keepFromFlux(results fetched) {
	for path, r := range s.references() {
		value, _ := r.Value(results[r.Request])
		if value == nil || !substitutedPattern.MatchString(value.Reveal()) ||
			host.SkipsSubstitution(s.object.Labels, s.object.Annotations) {
			continue
		}
		s.noSubstitution = true
		yamltree.Scalars(s.object.Tree(), nil, func(at *field.Path, text string) {
			if substitutedPattern.MatchString(text) {
				s.report.Errorf(path, "Flux would take part of this value for a ${variable}, as it does in %s; move it to "+
					"a ConfigMap of its own, or set the annotation %s: %s", at, host.FluxSubstitution, host.Disabled)
			}
		})
		return
	}
}

// writeConfigMaps has the output show the values in place of their references.
func (r *run) writeConfigMaps(sources []*source) {
	byObject := map[*krm.Object]*source{}
	for _, s := range sources {
		byObject[s.object] = s
	}
	r.Edits = append(r.Edits, func(output []*krm.Object) {
		for i, o := range output {
			if s := byObject[o]; s != nil && !s.isSecret() {
				output[i] = s.filledConfigMap()
			}
		}
	})
}

func (s *source) filledConfigMap() *krm.Object {
	tree := s.object.Tree()
	if s.previewed {
		tree = yamltree.With(tree, yamltree.NewString("true"), "metadata", "labels", api.PreviewLabel)
	}
	if s.rolled != nil { // under its own name it has to take each new value
		tree = yamltree.With(tree, nil, "immutable")
	}
	if s.noSubstitution {
		tree = yamltree.With(tree, yamltree.NewString(host.Disabled), "metadata", "annotations", host.FluxSubstitution)
	}
	for _, e := range s.entries {
		var node *yamltree.Node
		if value, present := s.filled[e.key]; present {
			node = yamltree.NewString(value.Reveal())
		}
		tree = yamltree.With(tree, node, "data", e.key)
	}
	return s.object.WithTree(tree)
}
