package review

import (
	"bytes"
	"cmp"
	"slices"

	textdiff "github.com/rogpeppe/go-internal/diff"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/yamltree"
)

// Action is what happens to an object.
type Action string

// The actions, as JSON output spells them.
const (
	Added   Action = "added"
	Changed Action = "changed"
	Removed Action = "removed"
)

// Change is an object that differs. Comments, layout and order do not count.
type Change struct {
	// Object has the generateName and a star for a name, if the object has no other.
	Object krm.ID
	// Parent is the parent in the input that the object descends from, or zero.
	Parent krm.ID
	Action Action
	// Hunks is a unified diff, without the two lines that name the sides.
	Hunks string
}

// edit is a change with its two versions, of which one may be empty.
type edit struct {
	Change

	before, after version
}

// version is one side's object. It keeps no tree, since that takes forty times the memory.
type version struct {
	text       []byte
	containers []container
}

func findEdits(before, after []*krm.Object) ([]edit, error) {
	old, current := byID(before), byID(after)
	edits, err := parallel.TryMap(union(old, current), func(id krm.ID) ([]edit, error) {
		return compareObjects(id, old[id], current[id])
	})
	return slices.Concat(edits...), err
}

// byID has lists, since Helm's and Argo CD's hooks may share a name or a generateName.
func byID(objects []*krm.Object) map[krm.ID][]*krm.Object {
	lists := make(map[krm.ID][]*krm.Object, len(objects))
	for _, o := range objects {
		id := o.ID
		if prefix := o.GenerateName(); prefix != "" {
			id.Name = prefix + "*"
		}
		lists[id] = append(lists[id], o)
	}
	return lists
}

func compareObjects(id krm.ID, before, after []*krm.Object) ([]edit, error) {
	if slices.EqualFunc(before, after, (*krm.Object).Identical) {
		return nil, nil
	}
	old, oldErr := versions(before)
	current, err := versions(after)
	if err := cmp.Or(oldErr, err); err != nil {
		return nil, err
	}
	old, current = withoutCommon(old, current)
	// An object that has no counterpart is compared with an empty version.
	edits := make([]edit, max(len(old), len(current)))
	old, current = append(old, make([]version, len(edits))...), append(current, make([]version, len(edits))...)
	for i := range edits {
		edits[i] = newEdit(id, old[i], current[i])
	}
	return edits, nil
}

func versions(objects []*krm.Object) ([]version, error) {
	all := make([]version, len(objects))
	for i, o := range objects {
		tree := yamltree.FromJSON(yamltree.ToJSON(o.Tree()))
		text, err := yamltree.Marshal(tree)
		if err != nil {
			return nil, err
		}
		all[i] = version{text, findContainers(tree)}
	}
	return all, nil
}

// withoutCommon takes out each version that both lists have.
func withoutCommon(before, after []version) (onlyBefore, onlyAfter []version) {
	for _, old := range before {
		if i := slices.IndexFunc(after, func(v version) bool { return bytes.Equal(v.text, old.text) }); i >= 0 {
			after = slices.Delete(after, i, i+1)
		} else {
			onlyBefore = append(onlyBefore, old)
		}
	}
	return onlyBefore, after
}

func newEdit(id krm.ID, before, after version) edit {
	action := Changed
	if before.text == nil {
		action = Added
	} else if after.text == nil {
		action = Removed
	}
	const headerLines = 3
	lines := bytes.SplitN(textdiff.Diff("", before.text, "", after.text), []byte("\n"), headerLines+1)
	return edit{Change{Object: id, Action: action, Hunks: string(lines[headerLines])}, before, after}
}
