package source

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"strconv"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/precast-krm/precast/internal/host/kpt"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/yamltree"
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
	text, readErr := parser.Read(r)
	documents, err := parser.Parse(text)
	if err := cmp.Or(readErr, err); err != nil {
		return nil, err
	}
	if len(documents) != 1 || yamltree.Text(documents[0].Tree, "kind") != "ResourceList" {
		return nil, errors.New("a function reads one ResourceList; for plain manifests, use `precast render -`")
	}
	document := documents[0]
	var list ResourceList
	if config := yamltree.Get(document.Tree, "functionConfig"); yamltree.IsMapping(config) && len(config.Content) > 0 {
		list.Config = newItem(config, config)
	}
	items, written := yamltree.Get(document.Tree, "items"), yamltree.Get(document.Written, "items")
	if !yamltree.IsNull(items) && !yamltree.IsList(items) {
		return nil, &yamltree.Error{Line: items.Line, Message: "the ResourceList's items must be a list"}
	}
	for i, item := range yamltree.Items(items) {
		asWritten := item
		if yamltree.IsList(written) && yamltree.SelfContained(written.Content[i]) {
			asWritten = written.Content[i]
		}
		list.Items = append(list.Items, newItem(item, asWritten))
	}
	return &list, nil
}

// newItem leaves the origin for the host to fill in: the item's lines are those of the list.
func newItem(tree, written *yamltree.Node) *krm.Object {
	o := krm.NewObject(yamltree.Document{Tree: tree, Written: written}, "")
	o.Written = nil
	return o
}

// result has the parts of one that precast fills. kyaml has this type too, in a
// package that would add its templates and validators to every start.
type result struct {
	Message     string                  `json:"message"`
	Severity    string                  `json:"severity"`
	ResourceRef yaml.ResourceIdentifier `json:"resourceRef,omitzero"`
	Field       struct {
		Path string `json:"path"`
	} `json:"field,omitzero"`
	File struct {
		Path  string `json:"path"`
		Index int    `json:"index,omitempty"`
	} `json:"file,omitzero"`
	Tags map[string]string `json:"tags,omitempty"`
}

// WriteResourceList writes a ResourceList. If an item cannot be encoded, it writes nothing.
func WriteResourceList(w io.Writer, items []*krm.Object, findings []krm.Finding) error {
	texts, err := parallel.TryMap(items, (*krm.Object).ListItem)
	if err != nil {
		return err
	}
	head := "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n"
	if len(items) == 0 {
		head = head[:len(head)-1] + " []\n"
	}
	var tail []byte
	if len(findings) > 0 {
		results := yamltree.NewList(parallel.Map(findings, resultOf)...)
		tail, err = yamltree.Marshal(yamltree.With(nil, results, "results"))
	}
	if err == nil {
		_, err = w.Write(bytes.Join(slices.Concat([][]byte{[]byte(head)}, texts, [][]byte{tail}), nil))
	}
	return err
}

var resultSeverities = map[krm.Severity]string{krm.Error: "error", krm.Warning: "warning", krm.Note: "info"}

func resultOf(finding krm.Finding) *yamltree.Node {
	r := &result{Message: finding.Message, Severity: resultSeverities[finding.Severity]}
	r.Field.Path, r.File.Path = finding.Field, finding.File
	if o := finding.Object; o != nil {
		r.ResourceRef.APIVersion, r.ResourceRef.Kind = o.APIVersion, o.ID.Kind
		r.ResourceRef.Name, r.ResourceRef.Namespace = o.ID.Name, o.ID.Namespace
		if kpt.Path(o) != "" {
			r.File.Index = kpt.Index(o)
		}
	}
	if finding.Line > 0 && finding.File != "" {
		r.Tags = map[string]string{"line": strconv.Itoa(finding.Line)}
	}
	return yamltree.FromStruct(r)
}
