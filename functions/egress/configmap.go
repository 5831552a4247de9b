package egress

import (
	"encoding/json"
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/precast-krm/precast/internal/yamltree"
)

const (
	configFile = "envoy.yaml"
	// maxConfigSize is the API server's limit on a ConfigMap.
	maxConfigSize = corev1.MaxSecretSize
	// minEndpointSize is less than any endpoint takes in the config.
	minEndpointSize = 100

	// The stand-ins are in capitals, which no gateway's name has.
	nameStandIn = "GATEWAY"
	hostStandIn = "DNSNAME"
)

var errConfigTooLarge = errors.New("the Envoy config would not fit a ConfigMap (1 MiB); " +
	"split the ports over several ExternalServices, or shorten ipOverride")

func (g *gateway) configMap(envoyConfig string) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: g.metadata(),
		Data:       map[string]string{configFile: envoyConfig},
	}
}

// envoyConfig returns the gateway's bootstrap as YAML.
func (g *gateway) envoyConfig() (string, error) {
	if len(g.Ports)*max(1, len(g.overrides())) > maxConfigSize/minEndpointSize {
		return "", errConfigTooLarge // Building it first could take gigabytes.
	}
	text := g.anonymousConfig()
	text = strings.ReplaceAll(text, nameStandIn+"_", g.name+"_")
	text = strings.ReplaceAll(text, nameStandIn+"\n", scalarLine(g.name))
	text = strings.ReplaceAll(text, hostStandIn+"\n", scalarLine(g.DNSName))
	if len(text) > maxConfigSize {
		return "", errConfigTooLarge
	}
	return text, nil
}

// anonymousConfig returns the bootstrap with stand-ins for the gateway's name
// and host. Most gateways differ in nothing else, and encoding one costs more
// than the rest of its expansion, so those that are alike share the result.
func (g *gateway) anonymousConfig() string {
	anonymous := gateway{ExternalServiceSpec: g.ExternalServiceSpec, name: nameStandIn}
	anonymous.DNSName = hostStandIn
	key := string(must(json.Marshal(anonymous.ExternalServiceSpec)))
	text, known := g.fleet.configs.Load(key)
	if !known {
		text = toYAML(anonymous.bootstrap())
		g.fleet.configs.Store(key, text)
	}
	return text.(string)
}

// scalarLine returns text as a line of YAML, in quotes if it needs them.
func scalarLine(text string) string { return string(must(yamltree.Marshal(yamltree.NewString(text)))) }
