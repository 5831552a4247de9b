package review

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"maps"
	"regexp"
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

// Change is an object that differs. Comments, layout and order do not count.
type Change struct {
	// Object has a star for the end of a name that is generated.
	Object krm.ID
	Action Action
	// Top is the parent in the input that the object descends from, or else the object itself.
	Top       krm.ID
	TopAction Action
	// Hunks is a unified diff, without the two lines that name the sides.
	Hunks string
}

func findChanges(before, after *view, masker *Masker) ([]Change, error) {
	ids := slices.AppendSeq(slices.Collect(maps.Keys(before.objects)), maps.Keys(after.objects))
	slices.SortFunc(ids, krm.ID.Compare)
	changes, err := parallel.TryMap(slices.Compact(ids), func(id krm.ID) ([]Change, error) {
		changes, err := compareObjects(before.objects[id], after.objects[id], masker)
		top := after.topOf(id)
		if !after.has(id) {
			top = before.topOf(id)
		}
		for i := range changes {
			changes[i].Object, changes[i].Top, changes[i].TopAction = id, top, actionOf(before.has(top), after.has(top))
		}
		return changes, err
	})
	return slices.Concat(changes...), err
}

// compareObjects takes the objects that have one identity.
func compareObjects(before, after []*krm.Object, masker *Masker) ([]Change, error) {
	if slices.EqualFunc(before, after, (*krm.Object).Identical) {
		return nil, nil
	}
	old, oldErr := textsOf(before, masker)
	current, err := textsOf(after, masker)
	if err := cmp.Or(oldErr, err); err != nil {
		return nil, err
	}
	old, current = withoutCommon(old, current)
	// An object that has no counterpart is compared with an empty text.
	changes := make([]Change, max(len(old), len(current)))
	old, current = append(old, make([]string, len(changes))...), append(current, make([]string, len(changes))...)
	for i := range changes {
		changes[i].Action = actionOf(old[i] != "", current[i] != "")
		changes[i].Hunks = hunksOf(masker.inWords(old[i], current[i]))
	}
	return changes, nil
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
var (
	lineMark    = rand.Text()
	encodedLine = regexp.MustCompile(lineMark + `[0-9a-f]*`)
)

func textsOf(objects []*krm.Object, masker *Masker) (texts []string, err error) {
	for _, o := range objects {
		tree := yamltree.FromJSON(yamltree.ToJSON(masker.hideValues(o)))
		encodeLines(tree)
		text, err := yamltree.Marshal(tree)
		if err != nil {
			return nil, err
		}
		texts = append(texts, encodedLine.ReplaceAllStringFunc(string(text), func(encoded string) string {
			line, _ := hex.DecodeString(encoded[len(lineMark):]) // encodeLines wrote it
			return string(line)
		}))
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

// hunksOf escapes what would steer a terminal or hide text. A tab stays.
func hunksOf(before, after string) string {
	const headerLines = 3
	lines := strings.Split(string(textdiff.Diff("", []byte(before), "", []byte(after))), "\n")
	lines = lines[min(headerLines, len(lines)):]
	for i, line := range lines {
		parts := strings.Split(line, "\t")
		for j, part := range parts {
			parts[j] = krm.Printable(part)
		}
		lines[i] = strings.Join(parts, "\t")
	}
	return strings.Join(lines, "\n")
}
