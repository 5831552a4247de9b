package review

import (
	"fmt"
	"slices"

	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/yamltree"
)

// Masker replaces secret values with numbers. Equal values get equal numbers,
// so a diff shows that one has changed and nothing else about it. The zero
// value is ready to use.
type Masker struct{ numbers map[string]int }

// Mask returns the text that stands for a value.
func (m *Masker) Mask(secret []byte) string {
	if m.numbers == nil {
		m.numbers = map[string]int{}
	}
	if _, seen := m.numbers[string(secret)]; !seen {
		m.numbers[string(secret)] = len(m.numbers) + 1
	}
	return fmt.Sprintf("(hidden value %d)", m.numbers[string(secret)])
}

// maskAll returns the objects with the values of Secrets masked. It goes in order, so that the numbers do not vary.
func (m *Masker) maskAll(objects []*krm.Object) []*krm.Object {
	objects = slices.Clone(objects)
	for i, o := range objects {
		if o.ID.GroupKind == seal.SecretKind {
			objects[i] = krm.FromTree(m.maskSecret(o.Tree()), "")
			objects[i].ID = o.ID
		}
	}
	return objects
}

func (m *Masker) maskSecret(tree *yamltree.Node) *yamltree.Node {
	// A misspelt or misplaced stringData is as secret as a correct one.
	for key, value := range yamltree.Pairs(tree) {
		if !slices.Contains(publicFields, key.Value) {
			tree = yamltree.With(tree, m.maskValues(value), key.Value)
		}
	}
	for _, name := range host.CopyAnnotations {
		if value := yamltree.Get(tree, "metadata", "annotations", name); value != nil {
			tree = yamltree.With(tree, m.maskValues(value), "metadata", "annotations", name)
		}
	}
	return tree
}

// publicFields are those of a Secret that hold no value. SOPS adds the last.
var publicFields = []string{"apiVersion", "kind", "metadata", "type", "immutable", "sops"}

func (m *Masker) maskValues(n *yamltree.Node) *yamltree.Node {
	if !yamltree.IsNull(n) && !yamltree.IsMapping(n) && !yamltree.IsList(n) {
		return yamltree.NewString(m.Mask([]byte(n.Value)))
	}
	masked := *n
	masked.Content = slices.Clone(n.Content)
	for i, child := range n.Content {
		if isKey := yamltree.IsMapping(n) && i%2 == 0; !isKey {
			masked.Content[i] = m.maskValues(child)
		}
	}
	return &masked
}
