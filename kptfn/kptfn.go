// Package kptfn offers precast's functions to programs that are built on kpt's
// Go SDK, github.com/kptdev/krm-functions-sdk/go/fn.
package kptfn

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kptdev/krm-functions-sdk/go/fn"

	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/source"
	"github.com/precast-krm/precast/internal/yamltree"
)

// New returns a processor that does what `precast fn` does with the same names:
// it runs those of "onion", "egress" and "ssm", or with no names all three. ctx
// bounds the calls to AWS.
//
// The list's function config must be precast's, or empty. Findings are added to
// its results. If one is an error, the processor returns false and leaves the
// items alone. Otherwise it replaces them, so pointers to the old ones go stale.
//
// The result is an [fn.ResourceListProcessor] of the type that [fn.AsMain] takes.
func New(ctx context.Context, names ...string) fn.ResourceListProcessorFunc {
	return func(list *fn.ResourceList) (bool, error) {
		known := render.FunctionNames()
		for _, name := range names {
			if !slices.Contains(known, name) {
				return false, fmt.Errorf("precast has no function %q; use %s", name, strings.Join(known, ", "))
			}
		}
		input, err := fromSDK(list)
		if err != nil {
			return false, fmt.Errorf("precast: reading the items: %w", err)
		}
		result := render.Transform(ctx, input, names)
		var text bytes.Buffer
		writeErr := source.WriteResourceList(&text, result.Objects, result.Findings)
		output, err := fn.ParseResourceList(text.Bytes())
		if err := cmp.Or(writeErr, err); err != nil {
			return false, fmt.Errorf("precast: writing the items: %w", err)
		}
		list.Results = append(list.Results, output.Results...)
		if !result.Failed {
			list.Items = output.Items
		}
		return !result.Failed, nil
	}
}

// fromSDK goes through the text that a host would send, so that the input meets
// the same checks. The SDK's own ToYAML would sort the items.
func fromSDK(list *fn.ResourceList) (*source.ResourceList, error) {
	items := yamltree.NewList()
	for _, item := range list.Items {
		items.Content = append(items.Content, item.CopyToResourceNode().YNode())
	}
	tree := yamltree.With(nil, yamltree.NewString("ResourceList"), "kind")
	tree = yamltree.With(tree, items, "items")
	if list.FunctionConfig != nil {
		tree = yamltree.With(tree, list.FunctionConfig.CopyToResourceNode().YNode(), "functionConfig")
	}
	text, err := yamltree.Marshal(tree)
	if err != nil {
		return nil, err
	}
	return source.ReadResourceList(bytes.NewReader(text))
}
