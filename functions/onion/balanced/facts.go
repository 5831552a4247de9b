package balanced

import (
	"strings"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/functions/onion/internal/torpod"
	"github.com/precast-krm/precast/internal/krm"
)

// Facts describe the front. Each backend has its own, as it also answers at its own address.
func (b *Service) Facts([]krm.Child) []krm.Fact {
	onion := b.front.Onion(b.Spec.PrivateKeySecret)
	torrc := torpod.Options(strings.Join(b.routes.Torrc(), "\n"))
	onion.Backends = b.routes.Targets(torrc, b.Spec.Template.Spec.Template.Spec.HostAliases)
	for _, backend := range b.backends {
		onion.Instances = append(onion.Instances, backend.Annotations[api.OnionAddressAnnotation])
	}
	return append(onion.Facts(), torpod.OptionFacts(torpod.Options(b.Spec.BalancerTemplate.ExtraConfig))...)
}
