// Package diff shows how two renders differ, object by object.
package diff

import (
	"bytes"
	"io"
	"maps"
	"slices"

	textdiff "github.com/rogpeppe/go-internal/diff"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/yamltree"
)

// Write writes a unified diff for each object that is added, removed or
// changed. Comments, layout and order do not count.
func Write(w io.Writer, before, after []*krm.Object, masker *Masker) error {
	old, err := canonical(before, masker)
	if err != nil {
		return err
	}
	changed, err := canonical(after, masker)
	if err != nil {
		return err
	}
	ids := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(changed))
	slices.SortFunc(ids, compareIDs)
	for _, id := range slices.Compact(ids) {
		text := textdiff.Diff(label(id, old[id]), old[id], label(id, changed[id]), changed[id])
		// The first line only repeats the two labels.
		_, text, _ = bytes.Cut(text, []byte("\n"))
		if _, err := w.Write(text); err != nil {
			return err
		}
	}
	return nil
}

func canonical(objects []*krm.Object, masker *Masker) (map[krm.ID][]byte, error) {
	texts := map[krm.ID][]byte{}
	for _, o := range objects {
		text, err := yamltree.Marshal(yamltree.FromJSON(yamltree.ToJSON(masker.masked(o))))
		if err != nil {
			return nil, err
		}
		// Objects with only a generateName share an ID.
		texts[o.ID] = append(texts[o.ID], text...)
	}
	return texts, nil
}

func compareIDs(a, b krm.ID) int {
	order := func(id krm.ID) []string { return []string{id.Namespace, id.Kind, id.Group, id.Name} }
	return slices.Compare(order(a), order(b))
}

func label(id krm.ID, text []byte) string {
	if text == nil {
		return "/dev/null"
	}
	return id.String()
}
