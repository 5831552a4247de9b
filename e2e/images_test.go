//go:build e2e

package e2e

import (
	"archive/tar"
	"crypto/x509"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/e2e/harness"
)

// imageFiles returns the regular files of an image, by path.
func imageFiles(tb testing.TB, images harness.Engine, image string) map[string]string {
	tb.Helper()
	container := strings.TrimSpace(images.Podman("create", "--network=none", image).MustRun(tb))
	archive := tar.NewReader(strings.NewReader(images.Podman("export", container).MustRun(tb)))
	files := map[string]string{}
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		require.NoError(tb, err)
		if header.Typeflag == tar.TypeReg {
			text, err := io.ReadAll(archive)
			require.NoError(tb, err)
			files[header.Name] = string(text)
		}
	}
}

// assertMinimalImage checks that an image runs one program, as nobody, and holds little else.
func assertMinimalImage(tb testing.TB, images harness.Engine, image, program, version string) {
	tb.Helper()
	const certificates = "etc/ssl/certs/ca-certificates.crt"
	files := imageFiles(tb, images, image)
	assert.Equal(tb, []string{"LICENSE", "etc/group", "etc/passwd", certificates, "usr/local/bin/" + program},
		slices.Sorted(maps.Keys(files)))
	assert.True(tb, x509.NewCertPool().AppendCertsFromPEM([]byte(files[certificates])))
	assert.Equal(tb, "65534:65534\n", images.Podman("inspect", "--format={{.Config.User}}", image).MustRun(tb))
	assert.Contains(tb, images.Podman("run", "--rm", "--network=none", "--read-only", "--user=nobody", image,
		"--version").MustRun(tb), version)
}

func TestImagesHoldOneProgramAndRunAsNobody(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"precast", "precast-status"} {
		assertMinimalImage(t, harness.BuiltImages(t), name, name, harness.ReleaseVersion)
	}
}

func TestImagesOfFunctionsDifferOnlyInTheirEntrypoint(t *testing.T) {
	t.Parallel()
	inspect := func(image, format string) string {
		return harness.BuiltImages(t).Podman("inspect", "--format="+format, image).MustRun(t)
	}
	const rest = "{{.RootFS.Layers}} {{.Config.User}} {{.Config.Env}}"
	expected := inspect("precast", rest)
	for _, name := range []string{"onion", "egress", "ssm"} {
		assert.Equal(t, "[precast fn "+name+"] "+expected, inspect("precast-"+name, "{{.Config.Entrypoint}} "+rest))
	}
}

func TestImagesSayWhichArchitectureTheyAreFor(t *testing.T) {
	t.Parallel()
	images := harness.NewEngine(t)
	for _, arch := range []string{"amd64", "arm64"} {
		// These stand in for programs, which would take minutes to cross-compile.
		files := harness.WriteFiles(t, map[string]string{"precast": arch, "precast-status": arch, "ca-certificates.crt": ""})
		for _, target := range []string{"ssm", "status"} {
			images.Podman("build", "--target="+target, "--platform=linux/"+arch, "--build-context=files="+files, "--tag=built",
				harness.RepoPath()).MustRun(t)
			assert.Equal(t, arch+"\n", images.Podman("inspect", "--format={{.Architecture}}", "built").MustRun(t), target)
		}
	}
}

func TestImagesRenderTheQuickstart(t *testing.T) {
	t.Parallel()
	example := copyExample(t, "quickstart")
	run := harness.BuiltImages(t).Podman("run", "--rm", "--network=none", "--volume="+string(example)+":/work:ro",
		"precast", "render", ".")
	assert.Equal(t, renderCommand(t, example, ".").Quietly(t), run.Quietly(t))
}

// No image can be pulled here. What stands in for golang is an empty one, with
// this machine's shell, Go and caches mounted into it.
func TestImagesBuildFromSource(t *testing.T) {
	t.Parallel()
	harness.DistDir(t) // fills the build cache
	images := harness.NewEngine(t)
	goEnv := strings.Fields(harness.MustRun(t, "go", "env", "GOROOT", "GOMODCACHE", "GOCACHE"))
	root, modules, cache := goEnv[0], goEnv[1], goEnv[2]
	base := harness.WriteFiles(t, map[string]string{
		"etc/ssl/certs/ca-certificates.crt": folder("/etc/ssl/certs").read(t, "ca-certificates.crt"),
		"tmp/.keep":                         "",
		"Dockerfile": "FROM scratch\nCOPY . /\nENV GOPROXY=off PATH=" + root + "/bin:/bin" +
			" GOMODCACHE=" + modules + " GOCACHE=" + cache,
	})
	images.Podman("build", "--tag=localhost/golang", base).MustRun(t)

	build := []string{
		"build", "--network=none", "--tag=precast", "--volume=" + cache + ":" + cache,
		"--build-arg=GO_IMAGE=localhost/golang", "--build-arg=BUILD_FLAGS=", "--build-arg=VERSION=from-source",
	}
	for _, dir := range existingPaths("/bin", "/lib", "/lib64", root, modules) {
		build = append(build, "--volume="+dir+":"+dir+":ro")
	}
	images.Podman(append(build, harness.RepoPath())...).MustRun(t)

	assertMinimalImage(t, images, "precast", "precast", "from-source")
}

func existingPaths(paths ...string) []string {
	return slices.DeleteFunc(paths, func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
}
