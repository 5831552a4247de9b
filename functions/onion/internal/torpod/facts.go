package torpod

import (
	"strings"

	"crypto/sha256"
	"fmt"
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/internal/inventory"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/yamltree"
)

// Options returns the options in the user's torrc text, each with the lines that it spans.
func Options(torrc string) []inventory.Option {
	var options []inventory.Option
	lines := strings.Split(torrc, "\n")
	for _, o := range parseOptions(torrc) {
		name, value := cutName(strings.TrimLeft(lines[o.line-1], torSpace))
		following := lines[o.line:]
		value += strings.Join(following[:continuedLines(value, following)], "\n")
		options = append(options, inventory.Option{Name: name, Value: value})
	}
	return options
}

// KeyFact takes the entries that may hold the key. found is nil if the Secret is not in the input.
func KeyFact(found *seal.Secret, reference v1alpha2.SecretReference, names ...string) inventory.Key {
	key := inventory.Key{Secret: reference.Name, Entry: reference.Key}
	if found != nil {
		key.Digest = sha256.Sum256(fmt.Appendf(nil, "%q", keySources(found, names)))
	}
	return key
}

// keySources returns all in a Secret that decides what the named entries will hold.
func keySources(found *seal.Secret, names []string) []string {
	var sources []string
	ciphertexts := yamltree.TextMap(found.Tree(), "spec", "encryptedData")
	for _, name := range names {
		sources = append(sources, found.Entries[name].Text.Reveal(), ciphertexts[name])
		// A SealedSecret's template may make an entry from any of the others.
		if template := yamltree.Text(found.Tree(), "spec", "template", "data", name); template != "" {
			sources = append(sources, template, fmt.Sprint(ciphertexts))
		}
	}
	// Annotations may name the parameter that an entry comes from.
	if found.Open || found.Annotated {
		sources = append(append(sources, names...), fmt.Sprint(found.Annotations))
	}
	return sources
}
