package specgen

import (
	"math"
	"net"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/precast-krm/precast/api"
	egressv1 "github.com/precast-krm/precast/api/egress/v1"
)

// ExternalService generates ExternalServices that render without an error,
// though some with a warning. For several at once, see [ExternalServices].
func ExternalService() *rapid.Generator[*egressv1.ExternalService] {
	return rapid.Custom(func(t *rapid.T) *egressv1.ExternalService {
		service := &egressv1.ExternalService{
			TypeMeta:   metav1.TypeMeta{APIVersion: egressv1.GroupVersion.String(), Kind: egressv1.Kind},
			ObjectMeta: metav1.ObjectMeta{Name: gatewayName().Draw(t, "name")},
			Spec: egressv1.ExternalServiceSpec{
				DNSName:    outsideHost().Draw(t, "dnsName"),
				Ports:      rapid.SliceOfNDistinct(gatewayPort(), 1, 5, portIdentity).Draw(t, "ports"),
				HijackDNS:  rapid.Bool().Draw(t, "hijackDns"),
				IPOverride: orZero(rapid.SliceOfN(rapid.OneOf(ipv4(), ipv6()), 1, 3)).Draw(t, "ipOverride"),
				Resources:  rapid.Ptr(containerResources(), true).Draw(t, "resources"),
				ServiceTopologyMode: rapid.SampledFrom([]string{"", "Auto", "Disabled", "None", "example.com/near"}).
					Draw(t, "mode"),
			},
		}
		drawScaling(t, &service.Spec)
		drawEnvoyOptions(t, &service.Spec)
		return service
	})
}

// ExternalServices generates lists that render together: no two have the same
// name, or hijack the same host.
func ExternalServices(least, most int) *rapid.Generator[[]*egressv1.ExternalService] {
	return rapid.Custom(func(t *rapid.T) []*egressv1.ExternalService {
		services := rapid.SliceOfNDistinct(ExternalService(), least, most, (*egressv1.ExternalService).GetName).
			Draw(t, "services")
		seen := map[string]bool{}
		for _, service := range services {
			host := api.CanonicalHost(service.Spec.DNSName)
			service.Spec.HijackDNS = service.Spec.HijackDNS && !seen[host] && net.ParseIP(host) == nil
			seen[host] = true
		}
		return services
	})
}

func gatewayName() *rapid.Generator[string] {
	return rapid.OneOf(
		rapid.StringMatching(`[a-z]([a-z0-9-]{0,12}[a-z0-9])?`),
		rapid.StringMatching(`[a-z][a-z0-9-]{51,53}[a-z0-9]`), // too long for some port names
		rapid.SampledFrom([]string{"y", "on", "no", "null", "true", "e1", "gateway"}),
	)
}

func outsideHost() *rapid.Generator[string] {
	return rapid.OneOf(
		rapid.StringMatching(`([a-z0-9]([a-z0-9-]{0,8}[a-z0-9])?\.){1,3}example`),
		rapid.StringMatching(`[A-Za-z0-9_]{1,63}\.Example\.?`),
		rapid.SampledFrom([]string{"off", "null", "0x1f", "1e3", "xn--bcher-kva.example"}),
		ipv4(),
	)
}

func ipv4() *rapid.Generator[string] {
	return rapid.Map(rapid.Byte(), func(last byte) string { return netip.AddrFrom4([4]byte{192, 0, 2, last}).String() })
}

func ipv6() *rapid.Generator[string] {
	return rapid.OneOf(rapid.StringMatching(`2001:db8::[0-9a-fA-F]{0,4}`), rapid.Just("::ffff:192.0.2.1"))
}

func gatewayPort() *rapid.Generator[egressv1.Port] {
	number := rapid.OneOf(rapid.SampledFrom([]int32{53, 443, 65535}), rapid.Int32Range(11000, 11002),
		rapid.Int32Range(1, math.MaxUint16))
	protocol := rapid.SampledFrom([]corev1.Protocol{"", corev1.ProtocolTCP, corev1.ProtocolUDP})
	return rapid.Custom(func(t *rapid.T) egressv1.Port {
		return egressv1.Port{Port: number.Draw(t, "port"), Protocol: protocol.Draw(t, "protocol")}
	})
}

func portIdentity(port egressv1.Port) egressv1.Port {
	if port.Protocol == "" {
		port.Protocol = corev1.ProtocolTCP
	}
	return port
}

func drawScaling(t *rapid.T, spec *egressv1.ExternalServiceSpec) {
	spec.MaxReplicas = rapid.Ptr(rapid.Int32Min(1), true).Draw(t, "maxReplicas")
	most := int32(12)
	if spec.MaxReplicas != nil {
		most = *spec.MaxReplicas
	}
	defaultFits := most >= 3
	spec.MinReplicas = rapid.Ptr(rapid.Int32Range(1, most), defaultFits).Draw(t, "minReplicas")
	spec.TargetCPUUtilizationPercentage = rapid.Ptr(rapid.Int32Min(1), true).Draw(t, "targetCPU")
}

func drawEnvoyOptions(t *rapid.T, spec *egressv1.ExternalServiceSpec) {
	levels := []string{"", "trace", "debug", "info", "warning", "warn", "error", "critical", "off"}
	spec.EnvoyLogLevel = rapid.SampledFrom(levels).Draw(t, "logLevel")
	spec.EnvoyClusterMaxConnections = rapid.Ptr(rapid.Uint32(), true).Draw(t, "maxConnections")
	spec.EnvoyDNSRefreshRateS = orZero(rapid.Int64Range(1, math.MaxInt32)).Draw(t, "refreshRate")
	spec.EnvoyRespectDNSTTL = rapid.Bool().Draw(t, "respectTTL")
	spec.EnvoyJSONAdminAccessLogs = rapid.Bool().Draw(t, "jsonAdminLogs")
	spec.EnvoyJSONClusterAccessLogs = rapid.Bool().Draw(t, "jsonClusterLogs")
}

func containerResources() *rapid.Generator[corev1.ResourceRequirements] {
	return rapid.Custom(func(t *rapid.T) corev1.ResourceRequirements {
		r := corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}}
		for _, name := range []corev1.ResourceName{
			corev1.ResourceCPU, corev1.ResourceMemory,
			corev1.ResourceEphemeralStorage,
		} {
			scale := rapid.SampledFrom([]resource.Scale{resource.Milli, 0, resource.Mega}).Draw(t, "scale")
			request := rapid.Int64Range(0, 4000).Draw(t, "request")
			if rapid.Bool().Draw(t, "requested") {
				r.Requests[name] = *resource.NewScaledQuantity(request, scale)
			}
			if rapid.Bool().Draw(t, "limited") {
				r.Limits[name] = *resource.NewScaledQuantity(rapid.Int64Range(request, 8000).Draw(t, "limit"), scale)
			}
		}
		if rapid.Bool().Draw(t, "device") {
			r.Limits["example.com/device"] = resource.MustParse("2")
		}
		if _, ok := r.Limits[corev1.ResourceMemory]; ok && rapid.Bool().Draw(t, "hugePages") {
			r.Requests["hugepages-2Mi"], r.Limits["hugepages-2Mi"] = resource.MustParse("4Mi"), resource.MustParse("4Mi")
		}
		return r
	})
}

func orZero[T any](generator *rapid.Generator[T]) *rapid.Generator[T] {
	var zero T
	return rapid.OneOf(rapid.Just(zero), generator)
}
