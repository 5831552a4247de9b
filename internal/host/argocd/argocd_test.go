package argocd

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/precast-krm/precast/internal/repo"
)

func TestTheAppsPathLeadsToTheTopOfTheCopy(t *testing.T) {
	for name, c := range map[string]struct {
		appPath, workingDir string
		hasGit              bool
	}{
		"the top":                         {appPath: ".", workingDir: "."},
		"a folder":                        {appPath: "./shop/prod/", workingDir: "shop/prod"},
		"a link with its target's name":   {appPath: "envs/prod", workingDir: "envs/prod"},
		"a link with another name":        {appPath: "envs/live", workingDir: "envs/live"},
		"a link that is the target's end": {appPath: "prod", workingDir: "prod"},
		"a link on the way":               {appPath: "envs/store/prod", workingDir: "envs/store/prod"},
		"a path that leads to cwd from /": {appPath: "proc/self/cwd", workingDir: "proc/self/cwd"},
		"a script that went further down": {appPath: "shop", workingDir: "shop/prod", hasGit: true},
		"only the end of the path":        {appPath: "teams/shop/prod", workingDir: "shop/prod"},
		"only the end, and a link":        {appPath: "teams/envs/prod", workingDir: "envs/prod"},
		"only the app's folder":           {appPath: "teams/web", workingDir: "."},
		"only a folder with its namesake": {appPath: "shop", workingDir: "."},
	} {
		t.Run(name, func(t *testing.T) {
			top := repo.Real(t.TempDir())
			t.Chdir(top)
			for _, dir := range []string{"shop/prod", "envs", "proc/self/cwd"} {
				require.NoError(t, os.MkdirAll(dir, 0o755))
			}
			for link, target := range map[string]string{
				"envs/prod": "../shop/prod", "envs/live": "../shop/prod", "envs/store": "../shop", "prod": "shop/prod",
			} {
				require.NoError(t, os.Symlink(target, link))
			}
			if c.hasGit {
				require.NoError(t, os.Mkdir(".git", 0o755))
			}
			t.Chdir(filepath.Join(top, c.workingDir))
			t.Setenv("ARGOCD_APP_SOURCE_PATH", c.appPath)

			app := FromEnv()

			assert.Equal(t, repo.Root(top), repo.Of(".", app.Root))
		})
	}
}

func TestAKindIsLackingOnlyIfArgoListsOthers(t *testing.T) {
	monitor := schema.GroupVersionKind{Group: "monitoring.coreos.com", Version: "v1", Kind: "ServiceMonitor"}
	for served, lacks := range map[string]bool{
		"":                                    false,
		"v1":                                  true,
		"v1,monitoring.coreos.com/v1":         false,
		"v1/Service,monitoring.coreos.com/v1": true,
		"v1/Service,monitoring.coreos.com/v1/ServiceMonitor": false,
	} {
		t.Setenv("KUBE_API_VERSIONS", served)
		assert.Equal(t, lacks, FromEnv().Lacks(monitor), served)
	}
}
