package review

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	textdiff "github.com/rogpeppe/go-internal/diff"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/yamltree"
)

// Action is what happens to an object or to an environment.
type Action string

// The actions, as JSON output spells them. The last two are for environments.
const (
	Added     Action = "added"
	Changed   Action = "changed"
	Removed   Action = "removed"
	Untouched Action = "untouched"
	Failed    Action = "failed"
)

func actionOf(before, after bool) Action {
	switch {
	case !before:
		return Added
	case !after:
		return Removed
	}
	return Changed
}

// findChanges returns the objects that differ, by namespace, kind and name. Comments, layout and order do not count.
func findChanges(before, after *view, masker *Masker) ([]Difference, error) {
	ids := slices.AppendSeq(slices.Collect(maps.Keys(before.objects)), maps.Keys(after.objects))
	slices.SortFunc(ids, krm.ID.Compare)
	changes, err := parallel.TryMap(slices.Compact(ids), func(id krm.ID) (changes []Difference, err error) {
		if slices.EqualFunc(before.objects[id], after.objects[id], (*krm.Object).Identical) {
			return nil, nil
		}
		old, oldErr := textsOf(before.objects[id], masker)
		current, err := textsOf(after.objects[id], masker)
		old, current = withoutCommon(old, current)
		top := after.topOf(id)
		if !after.has(id) {
			top = before.topOf(id)
		}
		change := Difference{Object: id, topAction: actionOf(before.has(top), after.has(top))}
		if top != id {
			change.Parent = top
		}
		for i := range max(len(old), len(current)) {
			old, current = append(old, ""), append(current, "") // for an object that has no counterpart
			change.Action = actionOf(old[i] != "", current[i] != "")
			change.Diff = change.header() + masker.inWords(hunksOf(old[i], current[i]), old[i], current[i])
			changes = append(changes, change)
		}
		return changes, cmp.Or(oldErr, err)
	})
	return slices.Concat(changes...), err
}

func (d Difference) header() string {
	before, after := krm.Printable(d.Object.String()), krm.Printable(d.Object.String())
	switch d.Action {
	case Added:
		before = "/dev/null"
	case Removed:
		after = "/dev/null"
	}
	return "--- " + before + "\n+++ " + after + "\n"
}

// withoutCommon takes out each text that both lists have.
func withoutCommon(before, after []string) (onlyBefore, onlyAfter []string) {
	for _, old := range before {
		if i := slices.Index(after, old); i >= 0 {
			after = slices.Delete(after, i, i+1)
		} else {
			onlyBefore = append(onlyBefore, old)
		}
	}
	return onlyBefore, after
}

// The encoder puts a text on one line if it holds a trailing space, a control character or an
// emoji. So each line of a longer text goes through it as hex digits, after a mark that no input has.
var lineMark = rand.Text()

func textsOf(objects []*krm.Object, masker *Masker) (texts []string, err error) {
	for _, o := range objects {
		tree := yamltree.FromJSON(yamltree.ToJSON(masker.hideValues(o)))
		encodeLines(tree)
		text, err := yamltree.Marshal(tree)
		if err != nil {
			return nil, err
		}
		texts = append(texts, eachPart(string(text), "\n", decodeLine))
	}
	return texts, nil
}

func encodeLines(n *yamltree.Node) {
	if strings.Contains(n.Value, "\n") {
		lines := strings.Split(n.Value, "\n")
		for i, line := range lines {
			if line != "" || i == 0 {
				lines[i] = lineMark + hex.EncodeToString([]byte(line))
			}
		}
		n.Value = strings.Join(lines, "\n")
	}
	for _, child := range n.Content {
		encodeLines(child)
	}
}

func decodeLine(line string) string {
	start, encoded, _ := strings.Cut(line, lineMark)
	decoded, _ := hex.DecodeString(encoded) // encodeLines wrote it
	return start + string(decoded)
}

func eachPart(text, separator string, change func(string) string) string {
	return strings.Join(mapped(strings.Split(text, separator), change), separator)
}

// hunksOf escapes what would steer a terminal or hide text. A tab stays.
func hunksOf(before, after string) string {
	const headerLines = 3
	lines := strings.SplitN(string(textdiff.Diff("", []byte(before), "", []byte(after))), "\n", headerLines+1)
	return eachPart(lines[len(lines)-1], "\n", func(line string) string { return eachPart(line, "\t", krm.Printable) })
}
