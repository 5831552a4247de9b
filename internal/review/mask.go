package review

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/yamltree"
)

// Masker gives a random token to each thing that a diff cannot or must not show, and the same
// token to equal things. The zero value is ready to use, from any number of goroutines.
type Masker struct {
	// TwoEnvironments says that the sides are two environments, and not two versions of one.
	// Each has values and ciphertext of its own, so those do not count.
	TwoEnvironments bool

	tokens   sync.Map // by unknown
	meanings sync.Map // a krm.Unknown by token
}

type unknown struct {
	of   krm.Unknown
	text string
}

var tokenPattern = regexp.MustCompile(`\([0-9a-f]{10}\)|-[0-9a-z]{10}\b`)

// Mask is a [krm.Mask].
func (m *Masker) Mask(of krm.Unknown, text string) string {
	if m.TwoEnvironments && (of == krm.UnknownValue || of == krm.UnknownCiphertext) {
		return ""
	}
	random := make([]byte, 5)
	_, _ = rand.Read(random) // it never fails
	stored, _ := m.tokens.LoadOrStore(unknown{of, text}, hex.EncodeToString(random))
	token := stored.(string)
	m.add(token, of)
	if of == krm.UnknownSuffix {
		return token
	}
	return "(" + token + ")"
}

func (m *Masker) add(token string, of krm.Unknown) { m.meanings.Store(token, of) }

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
			tree = yamltree.With(tree, m.hideAll(value), key.Value)
		}
	}
	for _, name := range host.CopyAnnotations {
		if value := yamltree.Get(tree, "metadata", "annotations", name); value != nil {
			tree = yamltree.With(tree, m.hideAll(value), "metadata", "annotations", name)
		}
	}
	return tree
}

func (m *Masker) hideAll(n *yamltree.Node) *yamltree.Node {
	if !yamltree.IsNull(n) && !yamltree.IsMapping(n) && !yamltree.IsList(n) {
		return yamltree.NewString(m.Mask(krm.UnknownLiteral, n.Value))
	}
	masked := *n
	masked.Content = slices.Clone(n.Content)
	for i, child := range n.Content {
		if isKey := yamltree.IsMapping(n) && i%2 == 0; !isKey {
			masked.Content[i] = m.hideAll(child)
		}
	}
	return &masked
}
