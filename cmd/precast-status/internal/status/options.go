package status

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/precast-krm/precast/api"
)

// Options are the flags of precast-status.
type Options struct {
	GatewayNamespace string
	ClusterDomain    string
	CoreDNSConfigMap string // "namespace/name", or empty to write no rules
	CoreDNSKey       string
	// Resolver is nil outside a pod, where DNS says nothing about the cluster's.
	Resolver Resolver

	LeaderElect    bool
	LeaseNamespace string
	MetricsAddress string // "0" is off
	HealthAddress  string // "0" is off
}

// DefaultOptions suit one process outside a cluster.
func DefaultOptions() Options {
	return Options{
		GatewayNamespace: api.DefaultGatewayNamespace,
		ClusterDomain:    api.DefaultClusterDomain,
		CoreDNSConfigMap: api.DefaultRulesConfigMap,
		CoreDNSKey:       api.DefaultRulesKey,
		LeaseNamespace:   api.DefaultStatusWriterNamespace,
		MetricsAddress:   "0",
		HealthAddress:    "0",
	}
}

// Validate reports every bad option. The first two end up in CoreDNS's configuration.
func (o Options) Validate() error {
	return errors.Join(
		badFlag("gateway-namespace", o.GatewayNamespace, validation.IsDNS1123Label),
		badFlag("cluster-domain", o.ClusterDomain, validation.IsDNS1123Subdomain),
		badFlag("coredns-configmap", o.CoreDNSConfigMap, isConfigMapReference),
		badFlag("coredns-key", o.CoreDNSKey, isRulesKey),
		badFlag("lease-namespace", o.LeaseNamespace, validation.IsDNS1123Label),
	)
}

func (o Options) writesRules() bool { return o.CoreDNSConfigMap != "" }

func (o Options) rulesConfigMap() types.NamespacedName {
	namespace, name, _ := strings.Cut(o.CoreDNSConfigMap, "/")
	return types.NamespacedName{Namespace: namespace, Name: name}
}

func badFlag(flag, value string, faults func(string) []string) error {
	if found := faults(value); len(found) > 0 {
		return fmt.Errorf("--%s %q: %s", flag, value, found[0])
	}
	return nil
}

func isConfigMapReference(value string) []string {
	if value == "" {
		return nil
	}
	namespace, name, found := strings.Cut(value, "/")
	if !found {
		return []string{"must be NAMESPACE/NAME, or empty to write no rules"}
	}
	return append(validation.IsDNS1123Label(namespace), validation.IsDNS1123Subdomain(name)...)
}

func isRulesKey(value string) []string {
	if value == "Corefile" {
		return []string{"the whole entry is replaced; name one that the Corefile imports"}
	}
	return validation.IsConfigMapKey(value)
}
