// Package argocd reads what Argo CD tells a plugin about the app that it renders.
package argocd

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/repo"
)

// SkipMarker keeps Argo CD from reading a file that holds it anywhere.
const SkipMarker = "+argocd:skip-file-rendering"

// FromEnv returns what the environment says about the app, which is nothing unless Argo CD runs precast.
func FromEnv() config.Host {
	isApp := os.Getenv("ARGOCD_APP_NAME") != ""
	app := config.Host{
		UnderArgoCD: isApp, RequireSeed: isApp, HostNamespace: os.Getenv("ARGOCD_APP_NAMESPACE"), Lacks: lacks,
	}
	if path := os.Getenv("ARGOCD_APP_SOURCE_PATH"); path != "" {
		app.Root = rootAbove(repo.Real("."), path)
	}
	return app
}

func lacks(kind schema.GroupVersionKind) bool {
	// Argo CD lists each group's version, and recent releases each kind too.
	served := strings.FieldsFunc(os.Getenv("KUBE_API_VERSIONS"), func(r rune) bool { return r == ',' })
	version := kind.GroupVersion().String()
	if slices.Contains(served, "v1/Service") {
		version += "/" + kind.Kind
	}
	return len(served) > 0 && !slices.Contains(served, version)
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
