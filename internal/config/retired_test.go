package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSettingsWithARetiredFieldStillLoad(t *testing.T) {
	for _, retired := range retiredFields {
		alone := retired.section + ": {" + retired.name + ": true}"
		for spec, namespace := range map[string]string{alone: "", alone + ", namespace: shop": "shop"} {
			cfg, messages := load(t, specs{app: spec}, Flags{}, Host{})
			assert.Equal(t, app+":3: note: Precast: spec."+retired.section+"."+retired.name+
				": this setting is retired, as "+retired.now+"; remove it\n", messages)
			assert.Equal(t, namespace, cfg.Namespace)
		}
	}
}
