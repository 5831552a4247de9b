package source

import (
	"bytes"
	"errors"
	"io"
	"strconv"

	"github.com/precast-krm/precast/internal/host/kpt"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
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

// The parts of a result that precast fills. kyaml has these types too, in a
// package that would add its templates and validators to every start.
type (
	result struct {
		Message     string       `json:"message"`
		Severity    krm.Severity `json:"severity"`
		ResourceRef resourceRef  `json:"resourceRef,omitzero"`
		Field       fieldRef     `json:"field,omitzero"`
		File        fileRef      `json:"file,omitzero"`
		Tags        tags         `json:"tags,omitzero"`
	}
	resourceRef struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
		Name       string `json:"name"`
		Namespace  string `json:"namespace,omitempty"`
	}
	fieldRef struct {
		Path string `json:"path"`
	}
	fileRef struct {
		Path  string `json:"path"`
		Index int    `json:"index,omitempty"`
	}
	tags struct {
		Line string `json:"line"`
	}
)

// WriteResourceList writes a ResourceList. If an item cannot be encoded, it writes nothing.
func WriteResourceList(w io.Writer, items []*krm.Object, findings []krm.Finding) error {
	texts, err := parallel.TryMap(items, (*krm.Object).ListItem)
	if err != nil {
		return err
	}
	results, err := resultsField(findings)
	if err != nil {
		return err
	}
	head := "apiVersion: " + apiVersion + "\nkind: " + kind + "\nitems:\n"
	if len(items) == 0 {
		head = head[:len(head)-1] + " []\n"
	}
	_, err = w.Write(bytes.Join(append(append([][]byte{[]byte(head)}, texts...), results), nil))
	return err
}

func resultsField(findings []krm.Finding) ([]byte, error) {
	if len(findings) == 0 {
		return nil, nil
	}
	var list struct {
		Results []result `json:"results"`
	}
	for _, finding := range findings {
		list.Results = append(list.Results, newResult(finding))
	}
	return yamltree.Marshal(yamltree.FromStruct(&list))
}

func newResult(finding krm.Finding) result {
	r := result{
		Message: finding.Message, Severity: finding.Severity,
		Field: fieldRef{finding.Field}, File: fileRef{Path: finding.File},
	}
	if o := finding.Object; o != nil {
		r.ResourceRef = resourceRef{APIVersion: o.APIVersion, Kind: o.ID.Kind, Name: o.ID.Name, Namespace: o.ID.Namespace}
		if kpt.Path(o) != "" {
			r.File.Index = kpt.Index(o)
		}
	}
	if finding.Line > 0 && finding.File != "" {
		r.Tags.Line = strconv.Itoa(finding.Line)
	}
	return r
}
