//go:build linux

package bench

import (
	"bufio"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// writeNumbers writes three documents, each with a list of that many numbers. It holds
// little of them at a time, since a child's peak memory starts at that of this process.
func writeNumbers(b *testing.B, count int) string {
	b.Helper()
	file, err := os.Create(filepath.Join(b.TempDir(), "numbers.yaml"))
	require.NoError(b, err)
	defer file.Close()
	text := bufio.NewWriter(file)
	for _, name := range []string{"a", "b", "c"} {
		_, _ = text.WriteString("---\napiVersion: example.com/v1\nkind: Table\nmetadata: {name: " + name + "}\nrows: [")
		for range count {
			_, _ = text.WriteString("0,")
		}
		_, _ = text.WriteString("0]\n")
	}
	require.NoError(b, text.Flush())
	return file.Name()
}

// BenchmarkDenseInput compares refusing 48 MiB of numbers with rendering the most that the limit allows.
func BenchmarkDenseInput(b *testing.B) {
	refused, allowed := render(b, writeNumbers(b, 8<<20-100)), render(b, writeNumbers(b, 999_900))
	refused.exitCode = 1
	alternate(b, 1, refused, allowed)
	b.ReportMetric(refused.processorSeconds(), "s-refused")
	b.ReportMetric(float64(refused.peakMemory>>20), "MiB-refused")
	b.ReportMetric(allowed.processorSeconds(), "s-allowed")
	b.ReportMetric(float64(allowed.peakMemory>>20), "MiB-allowed")
}
