package krm

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/yamltree"
)

// OtherYAML says what becomes of a document that is no Kubernetes object.
type OtherYAML bool

const (
	// SkipOther is for files found in a folder, which may hold anything.
	SkipOther OtherYAML = true
	// RefuseOther is for what the user named as input.
	RefuseOther OtherYAML = false
)

// IsManifestName reports whether a file in a folder may hold objects.
func IsManifestName(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}

// Reader reads the objects in users' files, and reports what it cannot read.
type Reader struct {
	Findings *Findings
	Parser   yamltree.Parser
	// Looked holds each path that the input depends on, even one at which there was nothing.
	Looked []string
}

// ReadFile returns the objects in a file.
func (r *Reader) ReadFile(path string, other OtherYAML) []*Object {
	text, err := r.Parser.ReadFile(path)
	r.Findings.AddFileError(path, err)
	return r.Parse(text, path, other)
}

// Parse returns the objects in a file's text.
func (r *Reader) Parse(text []byte, file string, other OtherYAML) []*Object {
	text, err := yamltree.Normalize(text)
	r.Findings.AddFileError(file, err)
	// kubectl ends the last line, which shows in a block scalar that ends there.
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = slices.Concat(text, []byte("\n"))
	}
	objects, err := yamltree.ParseEach(&r.Parser, text, func(document yamltree.Document) []*Object {
		return r.objectsIn(document, file, other)
	})
	r.Findings.AddFileError(file, err)
	return slices.Concat(objects...)
}

// objectsIn returns the object that a document holds, or the items of its list.
func (r *Reader) objectsIn(document yamltree.Document, file string, other OtherYAML) []*Object {
	tree := document.Tree
	if items, isList := ListItems(tree); isList {
		objectsOf := func(item *yamltree.Node) []*Object { return r.objectsIn(yamltree.Document{Tree: item}, file, other) }
		return slices.Concat(Map(items, objectsOf)...)
	}
	if problem := whyNoObject(tree); problem != "" {
		if other == RefuseOther || resemblesObject(tree) {
			r.Findings.AddFileError(file, &yamltree.Error{Line: tree.Line, Message: problem})
		}
		return nil
	}
	o := NewObject(document, file)
	for _, repeat := range yamltree.RepeatedKeys(tree) {
		r.Findings.On(o).Warnf(repeat.Path, "%s", repeat.Message)
	}
	return []*Object{o}
}

// ListItems returns the items of a List, a ResourceList, a list of one kind as
// the API server sends it, or a bare array.
func ListItems(tree *yamltree.Node) ([]*yamltree.Node, bool) {
	if yamltree.IsList(tree) {
		return tree.Content, true
	}
	kind, items := yamltree.Text(tree, "kind"), yamltree.Get(tree, "items")
	itemKind, isList := strings.CutSuffix(kind, "List")
	switch {
	case !isList || yamltree.Text(tree, "metadata", "name") != "" && itemKind != "":
		return nil, false
	case !yamltree.IsList(items):
		return nil, items != nil && yamltree.IsNull(items)
	}
	typed := slices.Clone(items.Content)
	for i, item := range typed {
		if itemKind != "" && yamltree.IsMapping(item) && yamltree.Get(item, "kind") == nil {
			item = yamltree.With(item, yamltree.Get(tree, "apiVersion"), "apiVersion")
			typed[i] = yamltree.With(item, yamltree.NewString(itemKind), "kind")
		}
	}
	return typed, true
}

func whyNoObject(tree *yamltree.Node) string {
	if !yamltree.IsMapping(tree) {
		return "this document is not a Kubernetes object; remove it, or make it a comment"
	}
	for _, required := range []string{"apiVersion", "kind"} {
		if yamltree.Text(tree, required) == "" {
			return "this document has no " + required + "; add it, or check its spelling and any --- above"
		}
	}
	kind := yamltree.Text(tree, "kind")
	if strings.ContainsFunc(yamltree.Text(tree, "apiVersion")+kind, func(r rune) bool { return r > unicode.MaxASCII }) {
		return "this document's apiVersion or kind has a character that is not ASCII, though it may look so; type it again"
	}
	if kind == "List" {
		return `this List has no list under items; check the spelling, and start each item with "- "`
	}
	if !yamltree.IsMapping(yamltree.Get(tree, "metadata")) && kind != "Precast" {
		return "this document has no metadata; add it, or check its spelling and indentation"
	}
	return ""
}

// resemblesObject tells an object with a slip in it, which must not be dropped
// in silence, from such files as Chart.yaml and the settings of other tools.
func resemblesObject(tree *yamltree.Node) bool {
	has := func(key string) bool { return yamltree.Get(tree, key) != nil }
	if has("apiVersion") && has("kind") {
		return has("metadata") || has("spec") || has("data") || has("stringData") || yamltree.Text(tree, "kind") == "List"
	}
	return has("metadata") && (has("apiVersion") || has("kind") || has("spec"))
}

const (
	clientsField = "authorizedClients"
	// NoClientsMessage is for a list of an onion's clients that is there, and has none.
	NoClientsMessage = "the list is empty, which to tor means everyone; list a client under " + clientsField +
		", or to publish the service, remove the field, which a patch does with null"
)

// RefuseBlankClients reports each list of an onion's clients that has lost its last item, and returns whether there
// is one. It is for every file that a host reads, since a strategic-merge patch drops such a field without a trace.
func RefuseBlankClients(text []byte, file string, findings *Findings) (refused bool) {
	blankClients(new(yamltree.Parser), text, func(tree *yamltree.Node, path *field.Path) {
		finding := Finding{Severity: Error, File: file, Field: path.String(), Message: NoClientsMessage}
		finding.Line, _ = yamltree.Finder{}.Find(tree, finding.Field)
		if o := FromTree(tree, file); o.ID.Name != "" {
			finding.Object = o
		}
		findings.Add(finding)
		refused = true
	})
	return refused
}

// blankClients looks into strings too, as they may be patches. What is wrong in the text is for the host to report.
func blankClients(parser *yamltree.Parser, text []byte, found func(*yamltree.Node, *field.Path)) {
	text, _ = yamltree.Normalize(text)
	if !bytes.Contains(text, []byte(clientsField)) {
		return
	}
	documents, _ := parser.Parse(text)
	for _, document := range documents {
		yamltree.Scalars(document.Tree, nil, func(path *field.Path, value string) {
			if value == "" && strings.HasSuffix(path.String(), "spec."+clientsField) {
				found(document.Tree, path)
			} else if len(value) < len(text) {
				blankClients(parser, []byte(value), func(*yamltree.Node, *field.Path) { found(document.Tree, path) })
			}
		})
	}
}

// YAML returns the object as a document without anchors. One that was read
// as such, and has not been edited, comes back byte for byte.
func (o *Object) YAML() ([]byte, error) {
	if bytes.HasSuffix(o.text, []byte("\n")) {
		return o.text, nil
	}
	return yamltree.Marshal(yamltree.InBlockStyle(o.Tree()))
}

// ListItem returns the object as an item of a YAML list, with its anchors.
func (o *Object) ListItem() ([]byte, error) {
	return yamltree.Marshal(yamltree.NewList(cmp.Or(o.withAnchors, o.Tree())))
}

// DrainTo writes objects as YAML documents. If one cannot be encoded, it writes nothing.
// It empties the slice as it goes, so that a large run does not hold each object twice.
func DrainTo(w io.Writer, objects []*Object) error {
	texts, errs := make([][]byte, len(objects)), make([]error, len(objects))
	parallel.Each(parallel.Cores(), objects, func(i int, o *Object) {
		texts[i], errs[i] = o.YAML()
		objects[i] = nil
	})
	separator, err := "", cmp.Or(errs...)
	for i := 0; i < len(texts) && err == nil; i++ {
		_, err = fmt.Fprintf(w, "%s%s", separator, texts[i])
		separator = "---\n"
	}
	return err
}
