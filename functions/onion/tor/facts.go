package tor

import (
	"fmt"
	"strings"

	"github.com/precast-krm/precast/functions/onion/internal/torpod"
	"github.com/precast-krm/precast/internal/inventory"
)

// Facts describe the ports that tor opens, and its options.
func (p *Tor) Facts() inventory.Facts {
	proxy := &inventory.Proxy{Listeners: []inventory.Listener{}, Options: torpod.Options(p.Spec.Config)}
	for _, l := range p.listeners {
		if l.IsClient() || l.Name == controlPort { // through which one can open any other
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
		key := torpod.KeyFact(p.Secret(pw.Name), pw.SecretReference, pw.Key)
		add("control.secretRef", fmt.Sprint(key, key.Digest))
	}
	return inventory.Facts{Proxy: proxy}
}
