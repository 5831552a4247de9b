package egress

import (
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	configFile = "envoy.yaml"
	// maxConfigSize is the API server's limit on a ConfigMap.
	maxConfigSize = corev1.MaxSecretSize
	// In the config, any port takes more than the first, and any of its addresses more than the second.
	minPortSize, minEndpointSize = 900, 100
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
	if len(g.Ports)*(minPortSize+minEndpointSize*len(g.overrides())) > maxConfigSize {
		return "", errConfigTooLarge // Building it first could take gigabytes.
	}
	text := toYAML(g.bootstrap())
	if len(text) > maxConfigSize {
		return "", errConfigTooLarge
	}
	return text, nil
}
