package egress

import (
	"errors"
	"fmt"

	bootstrapv3 "github.com/envoyproxy/go-control-plane/envoy/config/bootstrap/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	egressv1 "github.com/precast-krm/precast/api/egress/v1"
	"github.com/precast-krm/precast/internal/yamltree"
)

func (g *gateway) bootstrap() *bootstrapv3.Bootstrap {
	resources, overrides := &bootstrapv3.Bootstrap_StaticResources{}, g.overrides()
	for _, port := range g.Ports {
		clusters := g.clusters(port, overrides)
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
