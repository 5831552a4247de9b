package source

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/precast-krm/precast/internal/host/kustomize"
)

var errChart = errors.New("this is a Helm chart; expand it first, as in `helm template . | precast render -`")

// IsChart reports whether a folder is a Helm chart that no kustomization wraps.
func IsChart(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, "Chart.yaml"))
	return err == nil && kustomize.FileIn(dir) == ""
}
