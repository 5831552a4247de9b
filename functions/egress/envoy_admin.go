package egress

import (
	bootstrapv3 "github.com/envoyproxy/go-control-plane/envoy/config/bootstrap/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"
	corev1 "k8s.io/api/core/v1"

	egressv1 "github.com/precast-krm/precast/api/egress/v1"
)

const readyPath = "/ready"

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
