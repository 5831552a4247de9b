package status

import (
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOptionsValidate(t *testing.T) {
	options := defaultOptions()
	require.NoError(t, options.Validate())
	options.CoreDNSConfigMap = ""
	require.NoError(t, options.Validate())

	err := Options{
		GatewayNamespace: "a.b", ClusterDomain: "a }", CoreDNSConfigMap: "coredns",
		CoreDNSKey: "Corefile",
	}.Validate()
	for _, flag := range []string{
		"gateway-namespace", "cluster-domain", "coredns-configmap", "coredns-key",
		"lease-namespace",
	} {
		assert.ErrorContains(t, err, "--"+flag+" ")
	}
}

func defaultOptions() (options Options) {
	options.AddFlags(new(cobra.Command))
	return options
}
