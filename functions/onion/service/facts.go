package service

import (
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/functions/onion/internal/torpod"
	"github.com/precast-krm/precast/internal/inventory"
)

// Facts describe what the service publishes, and to whom.
func (s *Service) Facts() inventory.Facts {
	onion := &inventory.Onion{
		Address:     string(s.Identity.Address),
		Key:         s.Identity.Fact(s.Spec.PrivateKeySecret),
		Public:      len(s.clients) == 0,
		KeptPrivate: ReadPrivacy(s.Reader) == "true",
		Front:       string(s.master),
		Backends:    s.routes.Facts(),
		Options:     torpod.Options(s.Spec.ExtraConfig),
	}
	for _, client := range s.clients {
		onion.Clients = append(onion.Clients, torpod.KeyFact(s.Secret(client.Name), client, client.ClientEntries()...))
	}
	return inventory.Facts{Onion: onion}
}

// Fact describes the key. written is the parent's privateKeySecret.
func (id *Identity) Fact(written v1alpha2.SecretReference) inventory.Key {
	return torpod.KeyFact(id.Secret, v1alpha2.SecretReference{Name: id.Key.Name, Key: written.Key}, id.Key.Key)
}

// Facts say where each port leads.
func (routes Routes) Facts() (backends []inventory.Backend) {
	for _, route := range routes {
		backends = append(backends, inventory.Backend{Port: route.port.Number, Target: route.backend.String()})
	}
	return backends
}
