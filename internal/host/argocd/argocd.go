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

// App is the zero value unless Argo CD runs precast.
type App struct {
	Name, Namespace string
	// Root is the top of Argo CD's copy of the repository.
	Root repo.Root

	servedAPIs []string
}

// FromEnv returns the app that the environment describes.
func FromEnv() App {
	return App{
		Name:       os.Getenv("ARGOCD_APP_NAME"),
		Namespace:  os.Getenv("ARGOCD_APP_NAMESPACE"),
		Root:       rootAbove(repo.Real("."), os.Getenv("ARGOCD_APP_SOURCE_PATH")),
		servedAPIs: strings.FieldsFunc(os.Getenv("KUBE_API_VERSIONS"), func(r rune) bool { return r == ',' }),
	}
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

// rootAbove returns the top of Argo CD's copy, or "". Under the annotation
// manifest-generate-paths, that copy may hold only the end of the app's path.
func rootAbove(cwd, appPath string) repo.Root {
	top, rest := cwd, filepath.Join("/", appPath)
	for rest != "/" && filepath.Base(top) == filepath.Base(rest) {
		top, rest = filepath.Dir(top), filepath.Dir(rest)
	}
	if appPath == "" || top == "/" || top == cwd && rest != "/" {
		return ""
	}
	return repo.Root(top)
}
