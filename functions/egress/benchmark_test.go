package egress_test

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/kustomize/kyaml/kio"

	"github.com/precast-krm/precast/functions/egress"
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/rendertest"
	"github.com/precast-krm/precast/internal/yamltree"
)

// BenchmarkExpand times the function alone on 200 gateways. The metric of-kyaml
// is that time over the time that kyaml takes to read and write their manifests.
func BenchmarkExpand(b *testing.B) {
	for name, port := range map[string]func(int) int{
		"alike":    func(int) int { return 443 },
		"distinct": func(i int) int { return 1 + i },
	} {
		b.Run(name, func(b *testing.B) {
			var input strings.Builder
			for i := range 200 {
				input.WriteString(externalService(fmt.Sprint("gateway-", i), fmt.Sprintf("dnsName: host-%d.example", i), fmt.Sprintf("ports: [{port: %d}]", port(i))))
			}
			baseline := timeKyaml(b, rendertest.Render(b, input.String(), "").Output)

			function, findings := egress.New(new(config.Config)), new(krm.Findings)
			objects, _ := yamltree.ParseEach(new(yamltree.Parser), []byte(input.String()), func(d yamltree.Document) *krm.Object { return krm.NewObject(d, "") })
			index := krm.NewIndex(objects, "", []krm.Function{function}, findings)
			b.ReportAllocs()
			for b.Loop() {
				require.Len(b, function.Expand(b.Context(), index, findings), 200)
			}
			b.ReportMetric(b.Elapsed().Seconds()/float64(b.N)/baseline.Seconds(), "of-kyaml")
		})
	}
}

func timeKyaml(b *testing.B, manifests string) time.Duration {
	b.Helper()
	start := time.Now()
	nodes, err := (&kio.ByteReader{Reader: strings.NewReader(manifests), OmitReaderAnnotations: true}).Read()
	require.NoError(b, err)
	require.NoError(b, kio.ByteWriter{Writer: io.Discard}.Write(nodes))
	return time.Since(start)
}
