package balanced

import (
	"github.com/precast-krm/precast/functions/onion/internal/torpod"
	"github.com/precast-krm/precast/internal/inventory"
)

// Facts describe the front. Each backend has its own, as it also answers at its own address.
func (b *Service) Facts() inventory.Facts {
	onion := &inventory.Onion{
		Address:  string(b.Front.Address),
		Key:      b.Front.Fact(b.Spec.PrivateKeySecret),
		Public:   true,
		Backends: b.routes.Facts(),
		Options:  torpod.Options(b.Spec.BalancerTemplate.ExtraConfig),
	}
	for _, backend := range b.backends {
		onion.Instances = append(onion.Instances, string(backend.address))
	}
	return inventory.Facts{Onion: onion}
}
