package diff

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/yamltree"
)

// Masker stands numbers in for secret values. Equal values get equal numbers,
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

// masked returns an object's tree, with the values masked if it is a Secret.
func (m *Masker) masked(o *krm.Object) *yamltree.Node {
	tree := o.Tree()
	if o.ID.Group != "" || o.ID.Kind != "Secret" {
		return tree
	}
	for _, keys := range [][]string{{"data"}, {"stringData"}, {"metadata", "annotations", corev1.LastAppliedConfigAnnotation}} {
		if values := yamltree.Get(tree, keys...); !yamltree.IsNull(values) {
			tree = yamltree.With(tree, m.maskValues(values), keys...)
		}
	}
	return tree
}

func (m *Masker) maskValues(values *yamltree.Node) *yamltree.Node {
	if !yamltree.IsMapping(values) {
		return yamltree.NewString(m.Mask([]byte(values.Value)))
	}
	masked := yamltree.NewMapping()
	for key, value := range yamltree.Pairs(values) {
		masked.Content = append(masked.Content, key, m.maskValues(value))
	}
	return masked
}
