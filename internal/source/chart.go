package source

import (
	"errors"
	"path/filepath"

	"github.com/precast-krm/precast/internal/host/kustomize"
	"github.com/precast-krm/precast/internal/repo"
)

var errChart = errors.New("this is a Helm chart; expand it first, as in `helm template . | precast render -`")

// IsChart reports whether a folder is a Helm chart that no kustomization wraps.
func IsChart(dir string) bool {
	_, err := repo.Lstat(filepath.Join(dir, "Chart.yaml"))
	return err == nil && kustomize.FileIn(dir) == ""
}
