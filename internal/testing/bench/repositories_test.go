//go:build linux

package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/testing/repogen"
	"github.com/precast-krm/precast/internal/testing/sealtest"
)

// generated writes a large repository of a shape, and makes it the working directory.
func generated(b *testing.B, shape repogen.Shape) *repogen.Repository {
	b.Helper()
	repository := shape.Generate(1, shape.Size)
	repository.Files["cert.pem"] = sealtest.Shared().Certificate
	b.Chdir(repository.Write(b))
	return repository
}

// commit commits the working directory, as the first commit if need be.
func commit(b *testing.B) {
	b.Helper()
	const script = "git init -q && git add . && git -c user.name=a -c user.email=a@example.com -c gc.auto=0 commit -qm a"
	require.NoError(b, exec.CommandContext(b.Context(), "sh", "-c", script).Run())
}

// BenchmarkKustomization compares a render, less the expansion of the same objects, with kustomize's build.
func BenchmarkKustomization(b *testing.B) {
	references, err := filepath.Abs("../../../examples/kustomize/references")
	require.NoError(b, err)
	for _, shape := range repogen.Shapes {
		b.Run(shape.Name, func(b *testing.B) {
			repository := generated(b, shape)
			var flags []string
			if len(repository.Parameters) > 0 {
				flags = []string{"--config", "precast.yaml", "--parameters", "parameters.yaml"}
			}
			kustomize := newProgram(b, os.DevNull, "kustomize", "build", repository.Builds[0])
			// The yardstick does not follow the names in precast's kinds, so the objects come from a build that does.
			require.NoError(b, os.CopyFS("references", os.DirFS(references)))
			writeFile(b, "taught", "kustomization.yaml", "components: [../references]\nresources: [../"+repository.Builds[0]+"]")
			taught := newProgram(b, os.DevNull, "kustomize", "build", "taught")
			taught.run(b)
			whole, expansion := render(b, repository.Builds[0], flags...), render(b, taught.stdout, flags...)
			alternate(b, 1, kustomize, whole, expansion)
			build := whole.processorSeconds() - expansion.processorSeconds()
			b.ReportMetric(kustomize.processorSeconds(), "s-kustomize")
			b.ReportMetric(build/kustomize.processorSeconds(), "x-kustomize")
			b.ReportMetric(whole.processorSeconds()/kustomize.processorSeconds(), "x-with-expansion")
		})
	}
}

// BenchmarkEnvironments takes four environments of 40 apps through each way to render or review them.
func BenchmarkEnvironments(b *testing.B) {
	server := distantAWS(b, 30*time.Millisecond)
	repository := generated(b, repogen.Overlays)
	for name, value := range repository.Parameters {
		server.Put(name, value)
	}
	commit(b)
	writeFile(b, "envs/dev", "kustomization.yaml", repository.Files["envs/dev/kustomization.yaml"]+"nameSuffix: -b\n")
	inTurn := func(command string) *program {
		return newProgram(b, os.DevNull, "sh", "-ec", "for env in envs/*; do "+command+"; done")
	}
	kustomize := inTurn("kustomize build $env")
	piped, each := inTurn("kustomize build $env | precast render - --config precast.yaml"), inTurn("precast render $env")
	vals := inTurn("kustomize build $env | vals eval -f -")
	all, diff := render(b, "--all"), newProgram(b, os.DevNull, "precast", "diff", "--all", "--base", "HEAD")
	// AWS counts its quota over a second, whichever process calls.
	pause := newProgram(b, os.DevNull, "sleep", "1")
	alternate(b, 1, kustomize, vals, pause, piped, pause, each, pause, all, diff)
	resolved, err := os.ReadFile(vals.stdout)
	require.NoError(b, err)
	require.Contains(b, string(resolved), repository.Parameters["/prod-us/app-0/password"])
	b.ReportMetric(kustomize.seconds(), "s-kustomize")
	b.ReportMetric(piped.seconds()/kustomize.seconds(), "x-piped")
	b.ReportMetric(each.seconds()/kustomize.seconds(), "x-render-each")
	b.ReportMetric(all.seconds()/kustomize.seconds(), "x-render-all")
	b.ReportMetric(vals.seconds()/all.seconds(), "x-faster-than-vals")
	b.ReportMetric(diff.seconds()/all.seconds(), "x-diff-of-render-all")
}

// BenchmarkUnrelatedFiles compares `diff --base` of one manifest with and without 30,000 other files in the commit.
func BenchmarkUnrelatedFiles(b *testing.B) {
	diffAmong := func(count int) *program {
		repository := repogen.Repository{Files: map[string]string{"app/a.yaml": repeated(1, configMap)}}
		for i := range count {
			repository.Files["src/"+strconv.Itoa(i)] = "unrelated text\n"
		}
		top := repository.Write(b)
		b.Chdir(top)
		commit(b)
		writeFile(b, "app", "a.yaml", repeated(1, deployment))
		return newProgram(b, os.DevNull, "precast", "diff", "--base", "HEAD", filepath.Join(top, "app"))
	}
	without, with := diffAmong(0), diffAmong(30_000)
	alternate(b, 20, without, with)
	reportAgainst(b, with, without, "x-without")
}
