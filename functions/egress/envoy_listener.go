package egress

import (
	"strconv"
	"strings"
	"sync"

	xdscorev3 "github.com/cncf/xds/go/xds/core/v3"
	xdsmatcherv3 "github.com/cncf/xds/go/xds/type/matcher/v3"
	accesslogv3 "github.com/envoyproxy/go-control-plane/envoy/config/accesslog/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	streamv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/access_loggers/stream/v3"
	connectionlimitv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/connection_limit/v3"
	tcpproxyv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/tcp_proxy/v3"
	udpproxyv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/udp/udp_proxy/v3"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/wrapperspb"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	egressv1 "github.com/precast-krm/precast/api/egress/v1"
)

// defaultMaxConnections is Envoy's own limit on a cluster.
const defaultMaxConnections = 1024

// envoyName names a port's listener and its DNS cluster, and so that cluster's stats.
func (g *gateway) envoyName(port egressv1.Port) string {
	return g.name + "_" + string(port.Protocol) + "_" + strconv.Itoa(int(port.Port))
}

func (g *gateway) listener(port egressv1.Port, cluster string) *listenerv3.Listener {
	listener := &listenerv3.Listener{Name: g.envoyName(port), Address: g.listenAddress(port)}
	if port.Protocol == corev1.ProtocolUDP {
		listener.ListenerFilters = []*listenerv3.ListenerFilter{g.udpProxy(cluster)}
	} else {
		listener.FilterChains = []*listenerv3.FilterChain{{Filters: append(g.connectionLimit(), g.tcpProxy(cluster))}}
	}
	return listener
}

// connectionLimit refuses the excess in front of an aggregate cluster. That one counts no connections,
// so they would hang in a member's queue. A limit of 0 needs no filter, and the filter takes none.
func (g *gateway) connectionLimit() []*listenerv3.Filter {
	limit := ptr.Deref(g.EnvoyClusterMaxConnections, defaultMaxConnections)
	if len(g.IPOverride) == 0 || limit == 0 {
		return nil
	}
	return []*listenerv3.Filter{{
		Name: "envoy.filters.network.connection_limit",
		ConfigType: &listenerv3.Filter_TypedConfig{TypedConfig: pack(&connectionlimitv3.ConnectionLimit{
			StatPrefix:     "tcp_proxy",
			MaxConnections: wrapperspb.UInt64(uint64(limit)),
		})},
	}}
}

func (g *gateway) tcpProxy(cluster string) *listenerv3.Filter {
	return &listenerv3.Filter{
		Name: "envoy.filters.network.tcp_proxy",
		ConfigType: &listenerv3.Filter_TypedConfig{TypedConfig: pack(&tcpproxyv3.TcpProxy{
			StatPrefix:       "tcp_proxy",
			ClusterSpecifier: &tcpproxyv3.TcpProxy_Cluster{Cluster: cluster},
			AccessLog:        accessLog(proxyLogLine, g.EnvoyJSONClusterAccessLogs),
		})},
	}
}

func (g *gateway) udpProxy(cluster string) *listenerv3.ListenerFilter {
	route := &xdsmatcherv3.Matcher_OnMatch{OnMatch: &xdsmatcherv3.Matcher_OnMatch_Action{
		Action: &xdscorev3.TypedExtensionConfig{Name: "route", TypedConfig: pack(&udpproxyv3.Route{Cluster: cluster})},
	}}
	return &listenerv3.ListenerFilter{
		Name: "envoy.filters.udp_listener.udp_proxy",
		ConfigType: &listenerv3.ListenerFilter_TypedConfig{TypedConfig: pack(&udpproxyv3.UdpProxyConfig{
			StatPrefix:     "udp_proxy",
			RouteSpecifier: &udpproxyv3.UdpProxyConfig_Matcher{Matcher: &xdsmatcherv3.Matcher{OnNoMatch: route}},
			AccessLog:      accessLog(proxyLogLine, g.EnvoyJSONClusterAccessLogs),
		})},
	}
}

// listenAddress is IPv4 unless the settings ask: Envoy cannot start with "::" where the kernel has IPv6 off.
func (g *gateway) listenAddress(port egressv1.Port) *corev3.Address {
	if !g.settings.ListenIPv6 {
		return socketAddress("0.0.0.0", port)
	}
	address := socketAddress("::", port)
	address.GetSocketAddress().Ipv4Compat = true
	return address
}

func socketAddress(host string, port egressv1.Port) *corev3.Address {
	socket := &corev3.SocketAddress{
		Address: host, PortSpecifier: &corev3.SocketAddress_PortValue{PortValue: uint32(port.Port)},
	}
	if port.Protocol == corev1.ProtocolUDP {
		socket.Protocol = corev3.SocketAddress_UDP
	}
	return &corev3.Address{Address: &corev3.Address_SocketAddress{SocketAddress: socket}}
}

// The access logs' layouts are egress-operator's: users' log parsers depend on them.
const (
	proxyLogLine = `[%START_TIME%] %BYTES_RECEIVED% %BYTES_SENT% %DURATION% ` +
		`"%DOWNSTREAM_REMOTE_ADDRESS%" "%UPSTREAM_HOST%" "%UPSTREAM_CLUSTER%"` + "\n"
	adminLogLine = `[%START_TIME%] "%REQ(:METHOD)% %REQ(X-ENVOY-ORIGINAL-PATH?:PATH)% %PROTOCOL%" ` +
		`%RESPONSE_CODE% %RESPONSE_FLAGS% %BYTES_RECEIVED% %BYTES_SENT% %DURATION% %RESP(X-ENVOY-UPSTREAM-SERVICE-TIME)% ` +
		`"%REQ(X-FORWARDED-FOR)%" "%REQ(USER-AGENT)%" "%REQ(X-REQUEST-ID)%" "%REQ(:AUTHORITY)%" "%UPSTREAM_HOST%"` + "\n"
)

var jsonAccessLog = sync.OnceValue(func() []*accesslogv3.AccessLog {
	fields := map[string]*structpb.Value{
		"authority":             structpb.NewStringValue("%REQ(:AUTHORITY)%"),
		"method":                structpb.NewStringValue("%REQ(:METHOD)%"),
		"path":                  structpb.NewStringValue("%REQ(X-ENVOY-ORIGINAL-PATH?:PATH)%"),
		"upstream_service_time": structpb.NewStringValue("%RESP(X-ENVOY-UPSTREAM-SERVICE-TIME)%"),
		"user_agent":            structpb.NewStringValue("%REQ(USER-AGENT)%"),
	}
	for _, key := range []string{
		"bytes_received", "bytes_sent", "connection_termination_details", "downstream_local_address",
		"downstream_remote_address", "duration", "protocol", "requested_server_name", "response_code",
		"response_code_details", "response_flags", "start_time", "upstream_cluster", "upstream_host",
		"upstream_local_address", "upstream_transport_failure_reason",
	} {
		fields[key] = structpb.NewStringValue("%" + strings.ToUpper(key) + "%")
	}
	format := &corev3.SubstitutionFormatString_JsonFormat{JsonFormat: &structpb.Struct{Fields: fields}}
	return stdoutLog(&corev3.SubstitutionFormatString{Format: format})
})

// accessLog writes line to standard output, or the JSON layout in its place.
func accessLog(line string, asJSON bool) []*accesslogv3.AccessLog {
	if asJSON {
		return jsonAccessLog()
	}
	text := &corev3.DataSource{Specifier: &corev3.DataSource_InlineString{InlineString: line}}
	format := &corev3.SubstitutionFormatString_TextFormatSource{TextFormatSource: text}
	return stdoutLog(&corev3.SubstitutionFormatString{Format: format})
}

func stdoutLog(format *corev3.SubstitutionFormatString) []*accesslogv3.AccessLog {
	format.OmitEmptyValues = true
	log := &streamv3.StdoutAccessLog{AccessLogFormat: &streamv3.StdoutAccessLog_LogFormat{LogFormat: format}}
	return []*accesslogv3.AccessLog{{
		Name:       "envoy.access_loggers.stdout",
		ConfigType: &accesslogv3.AccessLog_TypedConfig{TypedConfig: pack(log)},
	}}
}
