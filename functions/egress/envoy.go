package egress

import (
	"fmt"
	"time"

	bootstrapv3 "github.com/envoyproxy/go-control-plane/envoy/config/bootstrap/v3"
	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	endpointv3 "github.com/envoyproxy/go-control-plane/envoy/config/endpoint/v3"
	aggregatev3 "github.com/envoyproxy/go-control-plane/envoy/extensions/clusters/aggregate/v3"
	commondnsv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/clusters/common/dns/v3"
	dnsv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/clusters/dns/v3"
	filesinkv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/health_check/event_sinks/file/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"
	typev3 "github.com/envoyproxy/go-control-plane/envoy/type/v3"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	egressv1 "github.com/precast-krm/precast/api/egress/v1"
	"github.com/precast-krm/precast/internal/yamltree"
)

func (g *gateway) bootstrap() *bootstrapv3.Bootstrap {
	resources := &bootstrapv3.Bootstrap_StaticResources{}
	for _, port := range g.Ports {
		clusters := g.clusters(port)
		resources.Clusters = append(resources.Clusters, clusters...)
		resources.Listeners = append(resources.Listeners, g.listener(port, clusters[0].GetName()))
	}
	return &bootstrapv3.Bootstrap{Node: &corev3.Node{Cluster: g.name}, StaticResources: resources, Admin: g.admin()}
}

// toYAML writes fields in the order of Envoy's schema, under the names that its
// manual uses. protojson's own spacing is unstable on purpose.
func toYAML(message proto.Message) string {
	json := must(protojson.MarshalOptions{UseProtoNames: true}.Marshal(message))
	documents, faults := (&yamltree.Parser{LargeDocuments: true}).Parse(json)
	if len(faults) > 0 {
		panic(fmt.Sprint("egress: protojson wrote bad JSON: ", faults[0]))
	}
	return string(must(yamltree.Marshal(documents[0].Tree)))
}

func pack(message proto.Message) *anypb.Any { return must(anypb.New(message)) }

// must is for encoding, which fails only on values that check has refused.
func must[T any](value T, err error) T {
	if err != nil {
		panic("egress: cannot encode an Envoy config: " + err.Error())
	}
	return value
}

const (
	configFile = "envoy.yaml"
	readyPath  = "/ready"
	// maxConfigSize is the API server's limit on a ConfigMap.
	maxConfigSize = corev1.MaxSecretSize
	// In the config, any port takes more than the first, and any of its addresses more than the second.
	minPortSize, minEndpointSize = 900, 100
)

func (g *gateway) configMap() *corev1.ConfigMap {
	return &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: g.metadata(),
		Data:       map[string]string{configFile: g.config},
	}
}

// writeConfig builds none that cannot fit, since that could take gigabytes.
func (g *gateway) writeConfig() {
	if len(g.Ports)*(minPortSize+minEndpointSize*len(g.overrides)) <= maxConfigSize {
		g.config = toYAML(g.bootstrap())
	}
	if g.config == "" || len(g.config) > maxConfigSize {
		g.report.Errorf(portsPath, "the Envoy config would not fit a ConfigMap (1 MiB); "+
			"split the ports over several ExternalServices, or shorten ipOverride")
	}
}

func (g *gateway) admin() *bootstrapv3.Admin {
	return &bootstrapv3.Admin{
		Address:   g.listenAddress(egressv1.Port{Port: g.adminPort(), Protocol: corev1.ProtocolTCP}),
		AccessLog: accessLog(adminLogLine, g.EnvoyJSONAdminAccessLogs),
		// The prefix /stats would also open /stats/recentlookups, which changes state.
		AllowPaths: []*matcherv3.StringMatcher{
			{MatchPattern: &matcherv3.StringMatcher_Exact{Exact: readyPath}},
			{MatchPattern: &matcherv3.StringMatcher_Exact{Exact: "/stats"}},
			{MatchPattern: &matcherv3.StringMatcher_Prefix{Prefix: "/stats?"}},
			{MatchPattern: &matcherv3.StringMatcher_Prefix{Prefix: "/stats/prometheus"}},
		},
	}
}

// clusters returns a port's clusters. Its listener sends to the first.
func (g *gateway) clusters(port egressv1.Port) []*clusterv3.Cluster {
	if len(g.overrides) == 0 {
		return []*clusterv3.Cluster{g.dnsCluster(port)}
	}
	override := g.cluster(g.envoyName(port) + "-override")
	override.ClusterDiscoveryType = &clusterv3.Cluster_Type{Type: clusterv3.Cluster_STATIC}
	override.LoadAssignment = loadAssignment(override.GetName(), port, g.overrides...)
	if port.Protocol == corev1.ProtocolUDP {
		// No health check can vouch for a UDP port, so nothing could fall back to DNS.
		return []*clusterv3.Cluster{override}
	}
	override.HealthChecks = []*corev3.HealthCheck{tcpHealthCheck()}
	override.CloseConnectionsOnHostHealthFailure = true
	// By default Envoy ignores the checks once more than half of the addresses have failed.
	override.CommonLbConfig = &clusterv3.Cluster_CommonLbConfig{HealthyPanicThreshold: &typev3.Percent{Value: 0}}
	dns := g.dnsCluster(port)
	// The aggregate shifts connections to the next member as the hosts of one fail.
	aggregate := g.cluster(g.envoyName(port) + "-aggregate")
	members := &aggregatev3.ClusterConfig{Clusters: []string{override.GetName(), dns.GetName()}}
	aggregate.ClusterDiscoveryType = customType("envoy.clusters.aggregate", members)
	aggregate.LbPolicy = clusterv3.Cluster_CLUSTER_PROVIDED
	return []*clusterv3.Cluster{aggregate, override, dns}
}

func (g *gateway) cluster(name string) *clusterv3.Cluster {
	cluster := &clusterv3.Cluster{Name: name, ConnectTimeout: durationpb.New(time.Second)}
	if limit := g.EnvoyClusterMaxConnections; limit != nil {
		cluster.CircuitBreakers = &clusterv3.CircuitBreakers{
			Thresholds: []*clusterv3.CircuitBreakers_Thresholds{{MaxConnections: wrapperspb.UInt32(*limit)}},
		}
	}
	return cluster
}

func (g *gateway) dnsCluster(port egressv1.Port) *clusterv3.Cluster {
	dns := &dnsv3.DnsCluster{
		// Envoy replaces a single endpoint whenever the answer changes, which would end all its UDP sessions.
		AllAddressesInSingleEndpoint: port.Protocol == corev1.ProtocolTCP,
		DnsLookupFamily:              commondnsv3.DnsLookupFamily_V4_ONLY,
		RespectDnsTtl:                g.EnvoyRespectDNSTTL,
	}
	if g.EnvoyDNSRefreshRateS != 0 {
		dns.DnsRefreshRate = &durationpb.Duration{Seconds: g.EnvoyDNSRefreshRateS}
	}
	cluster := g.cluster(g.envoyName(port))
	cluster.ClusterDiscoveryType = customType("envoy.cluster.dns", dns)
	cluster.LoadAssignment = loadAssignment(cluster.GetName(), port, g.DNSName)
	if port.Protocol == corev1.ProtocolTCP {
		cluster.UpstreamConnectionOptions = &clusterv3.UpstreamConnectionOptions{TcpKeepalive: &corev3.TcpKeepalive{
			KeepaliveProbes:   wrapperspb.UInt32(3),
			KeepaliveTime:     wrapperspb.UInt32(30),
			KeepaliveInterval: wrapperspb.UInt32(5),
		}}
	}
	return cluster
}

func customType(name string, config proto.Message) *clusterv3.Cluster_ClusterType {
	return &clusterv3.Cluster_ClusterType{
		ClusterType: &clusterv3.Cluster_CustomClusterType{Name: name, TypedConfig: pack(config)},
	}
}

func loadAssignment(cluster string, port egressv1.Port, hosts ...string) *endpointv3.ClusterLoadAssignment {
	endpoints := make([]*endpointv3.LbEndpoint, len(hosts))
	for i, host := range hosts {
		endpoint := &endpointv3.Endpoint{Address: socketAddress(host, port)}
		endpoints[i] = &endpointv3.LbEndpoint{HostIdentifier: &endpointv3.LbEndpoint_Endpoint{Endpoint: endpoint}}
	}
	return &endpointv3.ClusterLoadAssignment{
		ClusterName: cluster, Endpoints: []*endpointv3.LocalityLbEndpoints{{LbEndpoints: endpoints}},
	}
}

func tcpHealthCheck() *corev3.HealthCheck {
	interval := durationpb.New(10 * time.Second)
	return &corev3.HealthCheck{
		HealthChecker:      &corev3.HealthCheck_TcpHealthCheck_{TcpHealthCheck: &corev3.HealthCheck_TcpHealthCheck{}},
		Timeout:            durationpb.New(time.Second),
		Interval:           interval,
		NoTrafficInterval:  interval, // The default is a minute, until the first connection.
		UnhealthyThreshold: wrapperspb.UInt32(2),
		HealthyThreshold:   wrapperspb.UInt32(3),
		ReuseConnection:    wrapperspb.Bool(false),
		EventLogger: []*corev3.TypedExtensionConfig{{
			Name:        "envoy.health_check.event_sinks.file",
			TypedConfig: pack(&filesinkv3.HealthCheckEventFileSink{EventLogPath: "/dev/stdout"}),
		}},
	}
}
