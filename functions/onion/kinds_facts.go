package onion

import (
	"fmt"
	"strings"

	"github.com/precast-krm/precast/functions/onion/internal/listener"
	"github.com/precast-krm/precast/functions/onion/internal/torpod"
	"github.com/precast-krm/precast/internal/inventory"
)

// facts describe the front. Each backend has its own, as it also answers at its own address.
func (b *balanced) facts(in *input) inventory.Facts {
	facts := b.front.facts(in)
	facts.Onion.Backends = b.backends[0].facts(in).Onion.Backends
	facts.Onion.Options = torpod.Options(b.Spec.BalancerTemplate.ExtraConfig)
	for _, backend := range b.backends {
		facts.Onion.Instances = append(facts.Onion.Instances, string(backend.address))
	}
	return facts
}

func (p *proxy) facts(in *input) inventory.Facts {
	proxy := &inventory.Proxy{Listeners: []inventory.Listener{}, Options: torpod.Options(p.Spec.Config)}
	for _, l := range p.listeners {
		if l.IsClient() || l.Name == listener.Control { // through which one can open any other
			proxy.Listeners = append(proxy.Listeners, inventory.Listener{Protocol: l.Name, Port: l.Port, Policy: l.Policy})
		}
	}
	for _, text := range p.included {
		proxy.Options = append(proxy.Options, torpod.Options(text)...)
	}
	// These fields can change all that an option can, so they count as options.
	add := func(field, value string) {
		proxy.Options = append(proxy.Options, inventory.Option{Name: field, Value: value})
	}
	if len(p.Spec.ExtraArgs) > 0 {
		add("extraArgs", strings.Join(p.Spec.ExtraArgs, "\n"))
	}
	for _, file := range p.Spec.ConfigMapKeyRef {
		add("configMapKeyRef", file.Name+"/"+file.Key)
	}
	for _, pw := range p.passwords {
		key := keyFact(p.findSecret(in, pw.Name, in.first), pw.SecretReference, pw.Key)
		add("control.secretRef", fmt.Sprint(key, key.Digest))
	}
	return inventory.Facts{Proxy: proxy}
}
