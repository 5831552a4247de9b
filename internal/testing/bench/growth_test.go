//go:build linux

package bench

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// These benchmarks count processor time, in which a cost cannot hide on another core.

// tenfold compares the program for some size with that for ten times as much.
func tenfold(b *testing.B, size int, programFor func(size int) *program) {
	b.Helper()
	small, large := programFor(size), programFor(10*size)
	alternate(b, 1, small, large)
	b.ReportMetric(large.processorSeconds(), "s")
	b.ReportMetric(large.processorSeconds()/small.processorSeconds(), "x-time")
}

func patched(b *testing.B, input, patches string) *program {
	b.Helper()
	const head = "apiVersion: precast.dev/v1alpha1\nkind: Precast\nspec:\n  patches:\n"
	return render(b, input, "--config", writeFile(b, b.TempDir(), "precast.yaml", head+patches))
}

func BenchmarkAPatchForEachParent(b *testing.B) {
	const patch = "  - {target: {kind: Deployment, name: api-%d}, patch: 'spec: {minReadySeconds: 7}'}\n"
	tenfold(b, 50, func(size int) *program {
		return patched(b, writeInput(b, size, externalService), repeated(size, patch))
	})
}

func BenchmarkFivePatchesForAllParents(b *testing.B) {
	const patch = "  - {target: {kind: Deployment}, patch: 'metadata: {labels: {patch-%d: applied}}'}\n"
	tenfold(b, 25, func(size int) *program {
		return patched(b, writeInput(b, size, onionService, externalService), repeated(5, patch))
	})
}

func BenchmarkFindingsInOneObject(b *testing.B) {
	const head = "apiVersion: egress.monzo.com/v1\nkind: ExternalService\nmetadata: {name: a}\nspec:\n"
	tenfold(b, 2000, func(size int) *program {
		text := head + repeated(size/2, "  unknown%d: 0\n") + "  ports:\n" + repeated(size/2, "  - port: -%d\n")
		p := render(b, writeFile(b, b.TempDir(), "input.yaml", text))
		p.exitCode = 1
		return p
	})
}

func BenchmarkDeepFolders(b *testing.B) {
	tenfold(b, 150, func(depth int) *program {
		top := b.TempDir()
		for i, dir := 0, top; i < depth; i, dir = i+1, filepath.Join(dir, "d") {
			writeFile(b, dir, "a.yaml", strings.ReplaceAll(configMap, "%[1]d", strconv.Itoa(i)))
		}
		return render(b, top)
	})
}

// BenchmarkALargeResourceList gives a function's memory, and that of the library in which hosts hold the same list.
func BenchmarkALargeResourceList(b *testing.B) {
	item := "- " + strings.ReplaceAll(strings.TrimSpace(deployment), "\n", "\n  ") + "\n"
	text := "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n" + repeated(10_000, item)
	list := writeFile(b, b.TempDir(), "list.yaml", text)
	precast, kyaml := newProgram(b, list, "precast", "fn"), floor(b, listFloor, list)
	alternate(b, 1, precast, kyaml)
	b.ReportMetric(float64(precast.peakMemory)/float64(len(text)), "x-list-size")
	b.ReportMetric(float64(precast.peakMemory)/float64(kyaml.peakMemory), "x-floor-memory")
}

// BenchmarkRefusals gives the cost of saying no to input that would otherwise take without end, or fail in a cluster.
func BenchmarkRefusals(b *testing.B) {
	bomb := "l0: &l0 [x]\n"
	for i := range 12 {
		bomb += fmt.Sprintf("l%d: &l%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*l%d, ", i), 10))
	}
	aliases := render(b, writeFile(b, b.TempDir(), "kustomization.yaml", "patches: [{patch: "+strconv.Quote(bomb)+"}]"))
	torrc := render(b, writeInput(b, 1, onionService+"  extraConfig: |\n"+strings.Repeat("    # a comment\n", 1<<17)))
	aliases.exitCode, torrc.exitCode = 1, 1
	alternate(b, 1, aliases, torrc)
	b.ReportMetric(aliases.processorSeconds(), "s-aliases")
	b.ReportMetric(torrc.processorSeconds(), "s-torrc")
}
