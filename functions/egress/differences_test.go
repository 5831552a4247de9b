package egress_test

import (
	"cmp"
	"slices"
	"strings"

	xdscorev3 "github.com/cncf/xds/go/xds/core/v3"
	xdsmatcherv3 "github.com/cncf/xds/go/xds/type/matcher/v3"
	accesslogv3 "github.com/envoyproxy/go-control-plane/envoy/config/accesslog/v3"
	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	endpointv3 "github.com/envoyproxy/go-control-plane/envoy/config/endpoint/v3"
	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	commondnsv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/clusters/common/dns/v3"
	dnsv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/clusters/dns/v3"
	connectionlimitv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/connection_limit/v3"
	udpproxyv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/udp/udp_proxy/v3"
	filesinkv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/health_check/event_sinks/file/v3"
	typev3 "github.com/envoyproxy/go-control-plane/envoy/type/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/wrapperspb"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/precast-krm/precast/api"
)

// differences are the rows of the table in docs/egress.md. Each changes the
// operator's gateway in that one respect. They apply in their titles' order.
var differences = map[string]func(theirs, ours *children){
	"Ownership": func(theirs, _ *children) {
		theirs.eachMetadata(func(m *metav1.ObjectMeta) {
			m.Annotations[api.OwnerAnnotation] = api.Owner(m.OwnerReferences[0].Kind, m.OwnerReferences[0].Name)
			m.Labels[api.ManagedByLabel], m.OwnerReferences = api.ManagedBy, nil
		})
	},
	"Hijack label": func(theirs, _ *children) { delete(theirs.Service.Labels, api.HijackLabel) },
	"Topology annotation": func(theirs, _ *children) {
		delete(theirs.Deployment.Spec.Template.Annotations, corev1.AnnotationTopologyMode)
		theirs.eachMetadata(func(m *metav1.ObjectMeta) {
			if m != &theirs.Service.ObjectMeta {
				delete(m.Annotations, corev1.AnnotationTopologyMode)
			}
		})
	},
	"Topology mode": func(theirs, ours *children) {
		if mode, isSet := ours.Service.Annotations[corev1.AnnotationTopologyMode]; isSet {
			annotations := theirs.Service.Annotations
			annotations[corev1.AnnotationTopologyMode] = cmp.Or(annotations[corev1.AnnotationTopologyMode], mode)
		}
	},
	"Sync options": func(theirs, _ *children) {
		ports := theirs.Service.Spec.Ports
		if len(ports) == 2 && ports[0].Port == ports[1].Port {
			theirs.eachMetadata(func(m *metav1.ObjectMeta) { m.Annotations[syncOptions] = "ServerSideApply=true" })
		}
	},
	"Connection limit": func(theirs, _ *children) { limitConnections(theirs) },
	"Autoscaler":       upgradeAutoscaler,
	"Image":            func(theirs, ours *children) { theirs.container().Image = ours.container().Image },
	"Config hash": func(theirs, ours *children) {
		hash := ours.Deployment.Spec.Template.Annotations[api.ConfigHashAnnotation]
		theirs.Deployment.Spec.Template.Annotations[api.ConfigHashAnnotation] = hash
	},
	"Privileges": func(theirs, ours *children) {
		theirs.pod().SecurityContext = ours.pod().SecurityContext
		theirs.container().SecurityContext = ours.container().SecurityContext
		theirs.pod().AutomountServiceAccountToken = new(false)
		theirs.container().VolumeMounts[0].ReadOnly = true
		theirs.container().Env = slices.DeleteFunc(theirs.container().Env,
			func(v corev1.EnvVar) bool { return v.Name == "ENVOY_UID" })
	},
	"Service variables": func(theirs, _ *children) { theirs.pod().EnableServiceLinks = new(false) },
	"Arguments": func(theirs, _ *children) {
		args := theirs.container().Args
		if args == nil {
			args = []string{"-c", "/etc/envoy/envoy.yaml"} // the image's own
		}
		theirs.container().Args = slices.Insert(args, 2, "--disable-hot-restart")
	},
	"Admin port": func(theirs, ours *children) {
		theirs.envoy.Admin.AllowPaths = ours.envoy.GetAdmin().GetAllowPaths()
	},
	"UDP":               func(theirs, _ *children) { eachMessage(theirs.envoy, moveUDPProxy) },
	"UDP and overrides": func(theirs, _ *children) { routeUDPToOverrides(theirs) },
	"UDP and DNS":       func(theirs, _ *children) { eachMessage(theirs.envoy, splitUDPEndpoints) },
	"Health checks":     func(theirs, _ *children) { eachMessage(theirs.envoy, trustHealthChecks) },
	"Deprecated fields": func(theirs, _ *children) { eachMessage(theirs.envoy, replaceDeprecated) },
	"Idle fields":       func(theirs, _ *children) { eachMessage(theirs.envoy, dropIdleFields) },
}

func upgradeAutoscaler(theirs, _ *children) {
	old := theirs.OldAutoscaler
	target := autoscalingv2.MetricTarget{
		Type:               autoscalingv2.UtilizationMetricType,
		AverageUtilization: old.Spec.TargetCPUUtilizationPercentage,
	}
	theirs.OldAutoscaler = autoscalingv1.HorizontalPodAutoscaler{}
	theirs.Autoscaler = autoscalingv2.HorizontalPodAutoscaler{
		TypeMeta:   metav1.TypeMeta{APIVersion: "autoscaling/v2", Kind: old.Kind},
		ObjectMeta: old.ObjectMeta,
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference(old.Spec.ScaleTargetRef),
			MinReplicas:    old.Spec.MinReplicas,
			MaxReplicas:    old.Spec.MaxReplicas,
			Metrics: []autoscalingv2.MetricSpec{{
				Type:     "Resource",
				Resource: &autoscalingv2.ResourceMetricSource{Name: "cpu", Target: target},
			}},
		},
	}
}

func limitConnections(theirs *children) {
	resources := theirs.envoy.GetStaticResources()
	for _, listener := range resources.GetListeners() {
		for _, cluster := range resources.GetClusters() {
			if cluster.GetName() != listener.GetName()+"-aggregate" || isUDP(cluster.GetName()) {
				continue
			}
			limit := &connectionlimitv3.ConnectionLimit{StatPrefix: "tcp_proxy", MaxConnections: wrapperspb.UInt64(1024)}
			for _, threshold := range cluster.GetCircuitBreakers().GetThresholds() {
				limit.MaxConnections.Value = uint64(threshold.GetMaxConnections().GetValue())
			}
			chain := listener.GetFilterChains()[0]
			chain.Filters = slices.Insert(chain.GetFilters(), 0, &listenerv3.Filter{
				Name:       "envoy.filters.network.connection_limit",
				ConfigType: &listenerv3.Filter_TypedConfig{TypedConfig: pack(limit)},
			})
		}
	}
}

func moveUDPProxy(message proto.Message) {
	if listener, ok := message.(*listenerv3.Listener); ok && isUDP(listener.GetName()) {
		filter := listener.GetFilterChains()[0].GetFilters()[0]
		config := &listenerv3.ListenerFilter_TypedConfig{TypedConfig: filter.GetTypedConfig()}
		listener.ListenerFilters, listener.FilterChains = []*listenerv3.ListenerFilter{{
			Name:       filter.GetName(),
			ConfigType: config,
		}}, nil
	}
}

func routeUDPToOverrides(theirs *children) {
	resources := theirs.envoy.GetStaticResources()
	if !slices.ContainsFunc(resources.GetClusters(), func(c *clusterv3.Cluster) bool { return isOverride(c.GetName()) }) {
		return
	}
	resources.Clusters = slices.DeleteFunc(resources.GetClusters(),
		func(c *clusterv3.Cluster) bool { return isUDP(c.GetName()) && !isOverride(c.GetName()) })
	eachMessage(resources, func(message proto.Message) {
		switch m := message.(type) {
		case *udpproxyv3.Route:
			m.Cluster += "-override"
		case *clusterv3.Cluster:
			if isUDP(m.GetName()) {
				m.HealthChecks, m.CloseConnectionsOnHostHealthFailure, m.CommonLbConfig = nil, false, nil
			}
		}
	})
}

func splitUDPEndpoints(message proto.Message) {
	if cluster, ok := message.(*clusterv3.Cluster); ok && isUDP(cluster.GetName()) {
		eachMessage(cluster, func(message proto.Message) {
			if dns, ok := message.(*dnsv3.DnsCluster); ok {
				dns.AllAddressesInSingleEndpoint = false
			}
		})
	}
}

func trustHealthChecks(message proto.Message) {
	if cluster, ok := message.(*clusterv3.Cluster); ok {
		for _, check := range cluster.GetHealthChecks() {
			check.NoTrafficInterval = check.GetInterval()
			cluster.CommonLbConfig = &clusterv3.Cluster_CommonLbConfig{HealthyPanicThreshold: &typev3.Percent{}}
		}
	}
}

//nolint:staticcheck // It reads the deprecated fields that the operator wrote.
func replaceDeprecated(message proto.Message) {
	switch m := message.(type) {
	case *clusterv3.Cluster:
		if m.GetType() == clusterv3.Cluster_LOGICAL_DNS {
			m.ClusterDiscoveryType = &clusterv3.Cluster_ClusterType{ClusterType: &clusterv3.Cluster_CustomClusterType{
				Name: "envoy.cluster.dns",
				TypedConfig: pack(&dnsv3.DnsCluster{
					AllAddressesInSingleEndpoint: true,
					DnsLookupFamily: commondnsv3.DnsLookupFamily(
						commondnsv3.DnsLookupFamily_value[m.GetDnsLookupFamily().String()]),
					DnsRefreshRate: m.GetDnsRefreshRate(),
					RespectDnsTtl:  m.GetRespectDnsTtl(),
				}),
			}}
		}
		m.DnsLookupFamily, m.DnsRefreshRate, m.RespectDnsTtl = 0, nil, false
	case *corev3.HealthCheck:
		sink := pack(&filesinkv3.HealthCheckEventFileSink{EventLogPath: m.GetEventLogPath()})
		m.EventLogger, m.EventLogPath = []*corev3.TypedExtensionConfig{{
			Name:        "envoy.health_check.event_sinks.file",
			TypedConfig: sink,
		}}, ""
	case *udpproxyv3.UdpProxyConfig:
		route := &xdscorev3.TypedExtensionConfig{Name: "route", TypedConfig: pack(&udpproxyv3.Route{Cluster: m.GetCluster()})}
		m.RouteSpecifier = &udpproxyv3.UdpProxyConfig_Matcher{Matcher: &xdsmatcherv3.Matcher{
			OnNoMatch: &xdsmatcherv3.Matcher_OnMatch{OnMatch: &xdsmatcherv3.Matcher_OnMatch_Action{Action: route}},
		}}
	case *listenerv3.Filter:
		m.Name = strings.Replace(m.GetName(), "envoy.tcp_proxy", "envoy.filters.network.tcp_proxy", 1)
	case *accesslogv3.AccessLog:
		m.Name = strings.Replace(m.GetName(), "envoy.stdout_access_log", "envoy.access_loggers.stdout", 1)
	}
}

func dropIdleFields(message proto.Message) {
	switch m := message.(type) {
	case *corev3.SubstitutionFormatString:
		m.ContentType = ""
	case *clusterv3.Cluster:
		if isUDP(m.GetName()) {
			m.UpstreamConnectionOptions = nil
		}
	case *endpointv3.Endpoint:
		if m.GetHealthCheckConfig().GetPortValue() == m.GetAddress().GetSocketAddress().GetPortValue() {
			m.HealthCheckConfig = nil
		}
	case *endpointv3.ClusterLoadAssignment:
		for _, locality := range m.GetEndpoints()[1:] {
			proto.Merge(m.GetEndpoints()[0], locality)
		}
		m.Endpoints = m.GetEndpoints()[:1]
	}
}

func isUDP(name string) bool      { return strings.Contains(name, "_UDP_") }
func isOverride(name string) bool { return strings.HasSuffix(name, "-override") }

func pack(message proto.Message) *anypb.Any {
	packed, err := anypb.New(message)
	if err != nil {
		panic(err)
	}
	return packed
}
