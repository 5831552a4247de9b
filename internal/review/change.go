package review

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	textdiff "github.com/rogpeppe/go-internal/diff"

	"github.com/precast-krm/precast/internal/host"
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
		yamltree.Walk(tree, encodeLines)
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
}

func decodeLine(line string) string {
	start, encoded, _ := strings.Cut(line, lineMark)
	decoded, _ := hex.DecodeString(encoded) // encodeLines wrote it
	return start + string(decoded)
}

func eachPart(text, separator string, change func(string) string) string {
	return strings.Join(krm.Map(strings.Split(text, separator), change), separator)
}

// hunksOf escapes what would steer a terminal or hide text. A tab stays.
func hunksOf(before, after string) string {
	const headerLines = 3
	lines := strings.SplitN(string(textdiff.Diff("", []byte(before), "", []byte(after))), "\n", headerLines+1)
	return eachPart(lines[len(lines)-1], "\n", func(line string) string { return eachPart(line, "\t", krm.Printable) })
}

// Masker gives a random token to each thing that a diff cannot or must not show, and the same
// token to equal things. The zero value is ready to use, from any number of goroutines.
type Masker struct {
	// TwoEnvironments says that the sides are two environments, and not two versions of one.
	// Each has values and ciphertext of its own, so those do not count.
	TwoEnvironments bool

	tokens   sync.Map // by what they stand for, and its text
	meanings sync.Map // a krm.Unknown by token
}

var tokenPattern = regexp.MustCompile(`\([0-9a-f]{10}\)|-[0-9a-z]{10}\b`)

// Mask is a [krm.Mask].
func (m *Masker) Mask(of krm.Unknown, text string) string {
	if m.TwoEnvironments && (of == krm.UnknownValue || of == krm.UnknownCiphertext) {
		return ""
	}
	random := make([]byte, 5) // in hex, it has the form of a real suffix
	_, _ = rand.Read(random)  // it never fails
	stored, _ := m.tokens.LoadOrStore([2]string{string(of), text}, hex.EncodeToString(random))
	token := stored.(string)
	m.meanings.Store(token, of)
	if of == krm.UnknownSuffix {
		return token
	}
	return "(" + token + ")"
}

// replace calls with for each token in a text.
func (m *Masker) replace(text string, with func(token string, of krm.Unknown) string) string {
	return tokenPattern.ReplaceAllStringFunc(text, func(token string) string {
		if of, isToken := m.meanings.Load(token[1:11]); isToken {
			return with(token, of.(krm.Unknown))
		}
		return token
	})
}

// inWords replaces the tokens in the diff of two texts. The words depend on nothing
// else, so a change reads the same in each environment that it reaches.
func (m *Masker) inWords(diff, before, after string) string {
	numbers := map[string]int{}
	return m.replace(diff, func(token string, of krm.Unknown) string {
		if of == krm.UnknownLiteral {
			numbers[token] = cmp.Or(numbers[token], len(numbers)+1)
			return fmt.Sprintf("(%s %d)", of, numbers[token])
		}
		joint, unchanged := " ", ""
		if of == krm.UnknownSuffix {
			joint, unchanged = "-", "-*"
		}
		switch {
		case before == "" || after == "":
		case !strings.Contains(before, token):
			return fmt.Sprintf("%s(new %s)", joint, of)
		case !strings.Contains(after, token):
			return fmt.Sprintf("%s(old %s)", joint, of)
		}
		return unchanged
	})
}

// publicFields are those of a Secret that hold no value. SOPS adds the last.
var publicFields = []string{"apiVersion", "kind", "metadata", "type", "immutable", "sops"}

// hideValues returns an object's fields, with tokens for the values of a Secret.
func (m *Masker) hideValues(o *krm.Object) *yamltree.Node {
	tree := o.Tree()
	if o.ID.GroupKind != krm.SecretKind {
		return tree
	}
	// A misspelt or misplaced stringData is as secret as a correct one.
	for key, value := range yamltree.Pairs(tree) {
		if !slices.Contains(publicFields, key.Value) {
			tree = yamltree.With(tree, m.hideAll(value, false), key.Value)
		}
	}
	for _, name := range host.CopyAnnotations {
		if value := yamltree.Get(tree, "metadata", "annotations", name); value != nil {
			tree = yamltree.With(tree, m.hideAll(value, false), "metadata", "annotations", name)
		}
	}
	return tree
}

func (m *Masker) hideAll(n *yamltree.Node, isKey bool) *yamltree.Node {
	if isKey || yamltree.IsNull(n) || yamltree.IsNested(n) {
		return yamltree.MapContent(n, m.hideAll)
	}
	return yamltree.NewString(m.Mask(krm.UnknownLiteral, n.Value))
}
