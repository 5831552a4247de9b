package krm

import (
	"bytes"
	"cmp"
	"io"
	"slices"

	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/yamltree"
)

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
	var documents [][]byte
	for batch := range slices.Chunk(objects, 1000) {
		texts, err := parallel.TryMap(batch, (*Object).YAML)
		if err != nil {
			return err
		}
		documents = append(documents, texts...)
		clear(batch)
	}
	for i, document := range documents {
		if i > 0 {
			if _, err := io.WriteString(w, "---\n"); err != nil {
				return err
			}
		}
		if _, err := w.Write(document); err != nil {
			return err
		}
	}
	return nil
}
