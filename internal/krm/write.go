package krm

import (
	"bytes"
	"io"

	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/yamltree"
)

// YAML returns the object as a document without anchors. One that was read
// as such, and has not been edited, comes back byte for byte. A child gives up
// its struct for the text, which is smaller, so two goroutines may not write one.
func (o *Object) YAML() ([]byte, error) {
	if text := o.document.Text; bytes.HasSuffix(text, []byte("\n")) {
		return text, nil
	}
	text, err := yamltree.Marshal(yamltree.InBlockStyle(o.Tree()))
	if err == nil && o.child != nil {
		o.child, o.document = nil, yamltree.Document{Text: text, Line: 1}
	}
	return text, err
}

// ListItem returns the object as an item of a YAML list, with its anchors.
func (o *Object) ListItem() ([]byte, error) {
	return yamltree.Marshal(yamltree.NewList(o.written()))
}

func (o *Object) written() *yamltree.Node {
	if o.document.Written == nil {
		return o.Tree()
	}
	return o.document.Written
}

// WriteStream writes objects as YAML documents. If one cannot be encoded,
// it writes nothing.
func WriteStream(w io.Writer, objects []*Object) error {
	documents, err := parallel.TryMap(objects, (*Object).YAML)
	if err != nil {
		return err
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
