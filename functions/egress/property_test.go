package egress_test

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"testing"

	bootstrapv3 "github.com/envoyproxy/go-control-plane/envoy/config/bootstrap/v3"
	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	aggregatev3 "github.com/envoyproxy/go-control-plane/envoy/extensions/clusters/aggregate/v3"
	tcpproxyv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/tcp_proxy/v3"
	udpproxyv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/udp/udp_proxy/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"pgregory.net/rapid"

	"github.com/precast-krm/precast/api"
	egressv1 "github.com/precast-krm/precast/api/egress/v1"
	settings "github.com/precast-krm/precast/api/settings/v1alpha1"
	"github.com/precast-krm/precast/internal/testing/rendertest"
	"github.com/precast-krm/precast/internal/testing/specgen"
)

func TestEveryValidSpecMakesASoundGateway(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(rt *rapid.T) {
		parents := specgen.ExternalServices(3, 3).Draw(rt, "parents")
		var input string
		for _, parent := range parents {
			input += "---\n" + toYAML(rt, parent)
		}
		result := rendertest.Render(t, input,
			toYAML(rt, settings.PrecastSpec{Egress: specgen.EgressSettings().Draw(rt, "settings")}))
		require.False(rt, result.Failed, result.Messages)
		require.NotContains(rt, result.Output, "$", "Flux would substitute it")

		for _, parent := range parents {
			bootstrap := parseBootstrap(rt, envoyYAML(t, result, parent.Name))
			require.Empty(rt, schemaFaults(bootstrap))
			require.Equal(rt, parent.Name, bootstrap.GetNode().GetCluster())
			requireRoutes(rt, parent.Spec, bootstrap)
			requirePortsAgree(rt, parent.Spec, bootstrap, podTemplate(t, result, parent.Name),
				rendertest.Get[corev1.Service](t, result, "Service", parent.Name),
				rendertest.Get[networkingv1.NetworkPolicy](t, result, "NetworkPolicy", parent.Name))
		}
	})
}

func TestSchemaFaultsLooksInsideAny(t *testing.T) {
	t.Parallel()
	faults := schemaFaults(parseBootstrap(t, `
static_resources:
  listeners:
  - listener_filters:
    - name: udp
      typed_config: {"@type": type.googleapis.com/envoy.extensions.filters.udp.udp_proxy.v3.UdpProxyConfig,
        cluster: a}`))
	require.Len(t, faults, 2)
	assert.Contains(t, faults[0], "invalid UdpProxyConfig.StatPrefix")
	assert.Equal(t, "envoy.extensions.filters.udp.udp_proxy.v3.UdpProxyConfig.cluster is deprecated", faults[1])
}

// eachMessage visits a message and all those under it, unpacking every Any.
// What visit changes is packed again.
func eachMessage(root proto.Message, visit func(proto.Message)) {
	err := protorange.Range(root.ProtoReflect(), func(path protopath.Values) error {
		if message, ok := path.Index(-1).Value.Interface().(protoreflect.Message); ok {
			visit(message.Interface())
		}
		return nil
	})
	if err != nil {
		panic(err)
	}
}

// schemaFaults lists what breaks Envoy's validation rules, or is deprecated.
func schemaFaults(root proto.Message) (faults []string) {
	eachMessage(root, func(message proto.Message) {
		if validator, ok := message.(interface{ ValidateAll() error }); ok && validator.ValidateAll() != nil {
			faults = append(faults, validator.ValidateAll().Error())
		}
		message.ProtoReflect().Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
			deprecated := field.Options().(*descriptorpb.FieldOptions).GetDeprecated()
			if number, isEnum := value.Interface().(protoreflect.EnumNumber); isEnum {
				deprecated = deprecated ||
					field.Enum().Values().ByNumber(number).Options().(*descriptorpb.EnumValueOptions).GetDeprecated()
			}
			if deprecated {
				faults = append(faults, fmt.Sprint(field.FullName(), " is deprecated"))
			}
			return true
		})
	})
	return faults
}

// requireRoutes follows each listener to its endpoints, and leaves no cluster unused.
func requireRoutes(t require.TestingT, spec egressv1.ExternalServiceSpec, bootstrap *bootstrapv3.Bootstrap) {
	unused := map[string]*clusterv3.Cluster{}
	for _, cluster := range bootstrap.GetStaticResources().GetClusters() {
		require.NotContains(t, unused, cluster.GetName(), "a cluster is repeated")
		unused[cluster.GetName()] = cluster
	}
	for _, listener := range bootstrap.GetStaticResources().GetListeners() {
		port := portOf(listener.GetAddress().GetSocketAddress())
		isUDP := port.Protocol == corev1.ProtocolUDP
		require.Equal(t, isUDP, len(listener.GetListenerFilters()) == 1)
		require.Equal(t, isUDP, len(listener.GetFilterChains()) == 0)

		var hosts []string
		for _, socket := range endpointsOf(t, listener, unused) {
			require.Equal(t, port, portOf(socket))
			hosts = append(hosts, socket.GetAddress())
		}
		want := distinctAddresses(spec.IPOverride)
		if !isUDP || len(want) == 0 {
			want = append(want, spec.DNSName)
		}
		require.Equal(t, want, hosts)
	}
	require.Empty(t, unused)
}

// endpointsOf returns where a listener or a cluster leads, the preferred
// endpoints first. It takes the clusters on the way out of unused.
func endpointsOf(t require.TestingT, root proto.Message,
	unused map[string]*clusterv3.Cluster,
) (sockets []*corev3.SocketAddress) {
	var next []string
	eachMessage(root, func(message proto.Message) {
		switch message := message.(type) {
		case *tcpproxyv3.TcpProxy:
			next = append(next, message.GetCluster())
		case *udpproxyv3.Route:
			next = append(next, message.GetCluster())
		case *aggregatev3.ClusterConfig:
			next = append(next, message.GetClusters()...)
		case *corev3.SocketAddress:
			if _, isCluster := root.(*clusterv3.Cluster); isCluster {
				sockets = append(sockets, message)
			}
		}
	})
	for _, name := range next {
		cluster := unused[name]
		require.NotNil(t, cluster, "there is no cluster %s", name)
		delete(unused, name)
		sockets = append(sockets, endpointsOf(t, cluster, unused)...)
	}
	return sockets
}

func distinctAddresses(entries []string) (addresses []string) {
	for _, entry := range entries {
		if address := netip.MustParseAddr(entry).Unmap().String(); !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

func portOf(socket *corev3.SocketAddress) egressv1.Port {
	return egressv1.Port{Port: int32(socket.GetPortValue()), Protocol: corev1.Protocol(socket.GetProtocol().String())}
}

func requirePortsAgree(t require.TestingT, spec egressv1.ExternalServiceSpec, bootstrap *bootstrapv3.Bootstrap,
	pod corev1.PodTemplateSpec, service *corev1.Service, policy *networkingv1.NetworkPolicy,
) {
	ports := map[string][]egressv1.Port{}
	add := func(place string, number int32, protocol corev1.Protocol) {
		ports[place] = append(ports[place], egressv1.Port{Port: number, Protocol: protocol})
	}
	for _, port := range spec.Ports {
		add("spec", port.Port, cmp.Or(port.Protocol, corev1.ProtocolTCP))
	}
	for _, listener := range bootstrap.GetStaticResources().GetListeners() {
		ports["listener"] = append(ports["listener"], portOf(listener.GetAddress().GetSocketAddress()))
	}
	for _, port := range pod.Spec.Containers[0].Ports {
		add("container", port.ContainerPort, port.Protocol)
	}
	for _, port := range service.Spec.Ports {
		add("Service", port.Port, port.Protocol)
		add("target", port.TargetPort.IntVal, port.Protocol)
	}
	for _, port := range policy.Spec.Ingress[0].Ports {
		add("policy", port.Port.IntVal, *port.Protocol)
	}
	for _, place := range []string{"listener", "container", "Service", "target", "policy"} {
		require.Equal(t, ports["spec"], ports[place], place)
	}

	admin := portOf(bootstrap.GetAdmin().GetAddress().GetSocketAddress())
	require.NotContains(t, ports["spec"], admin)
	require.Equal(t, admin.Port, pod.Spec.Containers[0].ReadinessProbe.HTTPGet.Port.IntVal)
	require.Equal(t, strconv.Itoa(int(admin.Port)), pod.Annotations[api.AdminPortAnnotation])
}
