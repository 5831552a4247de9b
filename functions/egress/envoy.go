package egress

import (
	"fmt"

	bootstrapv3 "github.com/envoyproxy/go-control-plane/envoy/config/bootstrap/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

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
