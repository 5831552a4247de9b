package ssm

import (
	"errors"
	"regexp"
	"slices"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/yamltree"
)

// substitutedPattern matches what Flux's substitution changes: a variable, or the escape for a dollar sign.
var substitutedPattern = regexp.MustCompile(`\$[{$]`)

// readConfigMap returns nil for a ConfigMap that is not precast's to fill.
func (r *run) readConfigMap(o *krm.Object) *source {
	if r.plain == nil || r.mayHoldAnyText(o) || !o.MayContain("ref+") {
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
	for _, read := range s.reads {
		if err := r.allowInTheClear(read.Request, o.ID.Namespace); err != nil {
			s.report.Errorf(read.path, "%v, or move the reference to a Secret", err)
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
		s.report.Check(path, err)
		s.entries = append(s.entries, entry{key, path, text})
		s.addReads(path, text.References())
	})
}

func (r *run) allowInTheClear(request store.Request, namespace string) error {
	switch {
	case request.Name.IsSecret():
		return errors.New("a secret of Secrets Manager is never written in the clear; use a parameter")
	case r.reachesSeed(request):
		return errors.New("the sealing seed is never written in the clear; name something else")
	}
	return r.plain.check(request, namespace)
}

// fillConfigMap looks at the types first, so that not even an error's cause tells of a SecureString's value.
func (s *source) fillConfigMap() {
	isSecret := func(p store.Parameter) bool { return p.Type != store.String && p.Type != store.StringList }
	for _, read := range s.reads {
		if slices.ContainsFunc(s.results[read.Request].Parameters, isSecret) {
			s.report.Errorf(read.path, "%s is not of the type String or StringList, and no other is written in the clear; "+
				"move the reference to a Secret, or in a parameters file give the item its Type", read.Name.Describe())
		}
	}
	if s.failed() {
		return
	}
	all := s.values()
	s.checkSize(all)
	for _, e := range s.entries {
		if text := all[e.key].Reveal(); !utf8.ValidString(text) || ref.NamesParameter(text) {
			s.report.Errorf(e.path, "the value is not UTF-8 text, or holds a reference itself; move this to a Secret")
		}
	}
	if !s.failed() {
		s.fill(s.keptFromFlux(), all)
	}
}

// keptFromFlux switches Flux's substitution off if it would change a value, unless the ConfigMap itself needs it.
func (s *source) keptFromFlux() *krm.Object {
	i := slices.IndexFunc(s.reads, func(r read) bool {
		value, _ := r.reference.Value(s.results[r.Request])
		return value != nil && substitutedPattern.MatchString(value.Reveal())
	})
	if i < 0 || host.SkipsSubstitution(s.object.Labels, s.object.Annotations) {
		return s.object
	}
	yamltree.Scalars(s.object.Tree(), nil, func(at *field.Path, text string) {
		if substitutedPattern.MatchString(text) {
			s.report.Errorf(s.reads[i].path, "Flux would take part of this value for a ${variable}, as it does in %s; move "+
				"it to a ConfigMap of its own, or set the annotation %s: %s", at, host.FluxSubstitution, host.Disabled)
		}
	})
	return s.object.WithAnnotation(host.FluxSubstitution, host.Disabled)
}

// fill puts values in place of a ConfigMap's references, and makes the copy for its pods.
func (s *source) fill(o *krm.Object, all values) {
	tree := o.Tree()
	for _, e := range s.entries {
		var node *yamltree.Node
		if value, present := all[e.key]; present {
			node = yamltree.NewString(value.Reveal())
		}
		tree = yamltree.With(tree, node, "data", e.key)
	}
	if len(s.readers) > 0 {
		s.copyConfigMap(o.WithTree(tree))
		tree = yamltree.With(tree, nil, "immutable") // under its own name it has to take each new value
	}
	s.filled = o.WithTree(tree)
}
