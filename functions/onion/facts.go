package onion

import (
	"crypto/sha256"
	"fmt"

	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/functions/onion/internal/torpod"
	"github.com/precast-krm/precast/internal/inventory"
	"github.com/precast-krm/precast/internal/yamltree"
)

func (s *service) facts(in *input) inventory.Facts {
	key := v1alpha2.SecretReference{Name: s.key.Name, Key: s.Spec.PrivateKeySecret.Key}
	onion := &inventory.Onion{
		Address:     string(s.address),
		Key:         keyFact(s.findSecret(in, key.Name, in.first), key, s.key.Key),
		Public:      len(s.clients) == 0,
		KeptPrivate: s.isPrivate(),
		Front:       string(s.master),
		Options:     torpod.Options(s.Spec.ExtraConfig),
	}
	for _, client := range s.clients {
		found := s.findSecret(in, client.Name, in.first)
		onion.Clients = append(onion.Clients, keyFact(found, client, clientEntries(client)...))
	}
	for _, route := range s.routes {
		onion.Backends = append(onion.Backends, inventory.Backend{Port: route.port.Number, Target: route.backend.String()})
	}
	return inventory.Facts{Onion: onion}
}

// keyFact takes the entries that may hold the key. found is nil if the Secret is not in the input.
func keyFact(found *secret, reference v1alpha2.SecretReference, names ...string) inventory.Key {
	key := inventory.Key{Secret: reference.Name, Entry: reference.Key}
	if found != nil {
		key.Digest = sha256.Sum256(fmt.Appendf(nil, "%q", keySources(found, names)))
	}
	return key
}

// keySources returns all in a Secret that decides what the named entries will hold.
func keySources(found *secret, names []string) []string {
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
