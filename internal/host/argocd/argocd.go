// Package argocd reads what Argo CD tells a plugin about the app that it renders.
package argocd

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/precast-krm/precast/internal/repo"
)

const (
	// SkipMarker keeps Argo CD from reading a file that holds it anywhere.
	SkipMarker = "+argocd:skip-file-rendering"
	// GeneratePathsAnnotation on an Application can make Argo CD send only a part of the repository.
	GeneratePathsAnnotation = "argocd.argoproj.io/manifest-generate-paths"
)

// App is the zero value unless Argo CD runs precast.
type App struct {
	Name, Namespace string
	// Root is the top of Argo CD's copy of the repository, if the app's path shows where that is.
	Root repo.Root
	// Partial says that the copy starts below the top of the repository.
	Partial bool

	servedAPIs []string
}

// FromEnv returns the app that the environment describes.
func FromEnv() App {
	app := App{
		Name:       os.Getenv("ARGOCD_APP_NAME"),
		Namespace:  os.Getenv("ARGOCD_APP_NAMESPACE"),
		servedAPIs: strings.FieldsFunc(os.Getenv("KUBE_API_VERSIONS"), func(r rune) bool { return r == ',' }),
	}
	if path := os.Getenv("ARGOCD_APP_SOURCE_PATH"); path != "" {
		cwd := repo.Real(".")
		app.Root = rootAbove(cwd, path)
		appDir := repo.Real(filepath.Join(string(repo.Of(cwd, app.Root)), path))
		app.Partial = !repo.Root(appDir).Contains(cwd)
	}
	return app
}

// Lacks reports whether the cluster is known not to serve a kind.
func (a App) Lacks(kind schema.GroupVersionKind) bool {
	// Argo CD lists each group's version, and recent releases each kind too.
	version := kind.GroupVersion().String()
	if slices.Contains(a.servedAPIs, "v1/Service") {
		version += "/" + kind.Kind
	}
	return len(a.servedAPIs) > 0 && !slices.Contains(a.servedAPIs, version)
}

// rootAbove returns the outermost folder from which the app's path leads to cwd, or "". The path may pass through
// symlinks, and a partial copy holds only its end. "/" is never the root, since /proc/self/cwd leads to cwd too.
func rootAbove(cwd, appPath string) (root repo.Root) {
	parts := strings.Split(filepath.Join("/", appPath), "/")[1:]
	for dir := cwd; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		for i := range parts {
			if repo.Real(filepath.Join(dir, filepath.Join(parts[i:]...))) == cwd {
				root = repo.Root(dir)
			}
		}
	}
	return root
}
