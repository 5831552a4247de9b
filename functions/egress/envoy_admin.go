package egress

import (
	"sync"

	bootstrapv3 "github.com/envoyproxy/go-control-plane/envoy/config/bootstrap/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"
	corev1 "k8s.io/api/core/v1"

	egressv1 "github.com/precast-krm/precast/api/egress/v1"
)

const readyPath = "/ready"

// admin is all that the admin section of a bootstrap depends on.
type admin struct {
	port     int32
	jsonLogs bool
}

// adminSections holds each admin's YAML, since nearly all gateways have the same.
var adminSections sync.Map

// adminYAML returns the bootstrap's admin section.
func (g *gateway) adminYAML() string {
	a := admin{port: g.adminPort(), jsonLogs: g.EnvoyJSONAdminAccessLogs}
	if section, ok := adminSections.Load(a); ok {
		return section.(string)
	}
	section := toYAML(&bootstrapv3.Bootstrap{Admin: a.config()})
	adminSections.Store(a, section)
	return section
}

func (a admin) config() *bootstrapv3.Admin {
	return &bootstrapv3.Admin{
		Address:   socketAddress(anyAddress, egressv1.Port{Port: a.port, Protocol: corev1.ProtocolTCP}),
		AccessLog: accessLog(adminLogLine, a.jsonLogs),
		// The prefix /stats would also open /stats/recentlookups, which changes state.
		AllowPaths: []*matcherv3.StringMatcher{exactly(readyPath), exactly("/stats"), startingWith("/stats?"), startingWith("/stats/prometheus")},
	}
}

func exactly(path string) *matcherv3.StringMatcher {
	return &matcherv3.StringMatcher{MatchPattern: &matcherv3.StringMatcher_Exact{Exact: path}}
}

func startingWith(path string) *matcherv3.StringMatcher {
	return &matcherv3.StringMatcher{MatchPattern: &matcherv3.StringMatcher_Prefix{Prefix: path}}
}
