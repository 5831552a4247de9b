package torpod

import (
	"fmt"
	"path"

	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/yamltree"
)

const optionsChange = "its own options for tor change: {keys}"

var setsOption = &krm.Label{
	Topic: krm.TopicTorOption, Added: optionsChange, Changed: optionsChange, Removed: optionsChange,
}

// RenderedOptions returns the entries of the torrc among a parent's children.
func RenderedOptions(children []krm.Child) []Option {
	return Options(krm.ChildOf[corev1.ConfigMap](children).Data["torrc"])
}

// OptionFacts never print a value, since it may be a password.
func OptionFacts(options []Option) (facts []krm.Fact) {
	for _, o := range options {
		facts = append(facts, krm.Fact{Label: setsOption, Key: krm.Quote(o.Name), Hidden: o.Value})
	}
	return facts
}

// Key says where a key or a password is kept.
type Key struct {
	Secret string `json:"secret"`
	// Entry is empty if the default applies.
	Entry string `json:"entry,omitempty"`

	id krm.ID
	// source is all in the input that decides what the entry will hold.
	source string
}

// Key takes the entries that may hold it.
func (r Reader) Key(reference v1alpha2.SecretReference, entries ...string) Key {
	key := Key{Secret: reference.Name, Entry: reference.Key}
	key.id = krm.ID{GroupKind: krm.SecretKind, Namespace: r.Parent.ID.Namespace, Name: reference.Name}
	found := r.Secret(reference.Name)
	if found == nil {
		return key
	}
	var sources []string
	ciphertexts := yamltree.TextMap(found.Tree(), "spec", "encryptedData")
	for _, name := range entries {
		sources = append(sources, found.Entries[name].Text.Reveal(), ciphertexts[name])
		// A SealedSecret's template may make an entry from any of the others.
		if template := yamltree.Text(found.Tree(), "spec", "template", "data", name); template != "" {
			sources = append(sources, template, fmt.Sprint(ciphertexts))
		}
	}
	// Annotations may name the parameter that an entry comes from.
	if found.Open || found.Annotated {
		sources = append(append(sources, entries...), fmt.Sprint(found.Annotations))
	}
	key.source = fmt.Sprintf("%q", sources)
	return key
}

// String returns SECRET, or SECRET/ENTRY.
func (k Key) String() string { return path.Join(k.Secret, k.Entry) }

// Fact returns one that has the key's place for its key, and that differs when what the place holds does.
func (k Key) Fact(label *krm.Label) krm.Fact {
	place := path.Join(krm.WithoutHash(k.Secret), k.Entry)
	return krm.Fact{Label: label, Key: krm.Quote(place), Hidden: k.source, Needs: k.id}
}
