package source

import (
	"errors"
	"io"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/yamltree"
)

const (
	apiVersion = "config.kubernetes.io/v1"
	kind       = "ResourceList"
)

// ResourceList is a function's input.
type ResourceList struct {
	Items []*krm.Object
	// Config is nil if the host sent none.
	Config *krm.Object
}

// ReadResourceList reads the list that a host sends.
func ReadResourceList(r io.Reader) (*ResourceList, error) {
	parser := yamltree.Parser{LargeDocuments: true}
	text, err := parser.Read(r)
	if err != nil {
		return nil, err
	}
	documents, faults := parser.Parse(text)
	if len(faults) > 0 {
		return nil, faults[0]
	}
	if len(documents) != 1 || yamltree.Text(documents[0].Tree, "kind") != kind {
		return nil, errors.New("a function reads one ResourceList; for plain manifests, use `precast render -`")
	}
	return fromDocument(documents[0])
}

func fromDocument(document yamltree.Document) (*ResourceList, error) {
	var list ResourceList
	if config := yamltree.Get(document.Tree, "functionConfig"); yamltree.IsMapping(config) && len(config.Content) > 0 {
		list.Config = newItem(config, config)
	}
	items, written := yamltree.Get(document.Tree, "items"), yamltree.Get(document.Written, "items")
	if yamltree.IsNull(items) {
		return &list, nil
	}
	if !yamltree.IsList(items) {
		return nil, &yamltree.Error{Line: items.Line, Message: "the ResourceList's items must be a list"}
	}
	for i, item := range items.Content {
		if yamltree.IsList(written) && yamltree.SelfContained(written.Content[i]) {
			list.Items = append(list.Items, newItem(item, written.Content[i]))
		} else {
			list.Items = append(list.Items, newItem(item, item))
		}
	}
	return &list, nil
}

// newItem leaves the origin for the host to fill in: the item's lines are those of the list.
func newItem(tree, written *yamltree.Node) *krm.Object {
	o := krm.NewObject(yamltree.Document{Tree: tree, Written: written}, "")
	o.Written = nil
	return o
}
