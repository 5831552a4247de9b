package kustomize

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/yamltree"
)

// checkAliases refuses text whose aliases kustomize would expand without end.
func (f *buildFS) checkAliases(path string, text []byte) (err error) {
	if !bytes.ContainsRune(text, '&') || !bytes.ContainsRune(text, '*') {
		return nil
	}
	documents, faults := f.reader.Parser.Parse(text)
	if i := slices.IndexFunc(faults, func(fault *yamltree.Error) bool { return fault.OverLimit }); i >= 0 {
		return f.report(path, errors.New(faults[i].Message)) // its line may be one of an inline patch
	}
	for _, document := range documents {
		if yamltree.IsMapping(document.Tree) {
			err = cmp.Or(err, f.checkInlineAliases(path, document.Tree))
		}
	}
	return err
}

// checkInlineAliases looks into strings, which may be patches or plugins' configs.
func (f *buildFS) checkInlineAliases(path string, tree *yamltree.Node) (err error) {
	yamltree.Scalars(tree, nil, func(_ *field.Path, text string) { err = cmp.Or(err, f.checkAliases(path, []byte(text))) })
	return err
}
