package source

import (
	"errors"
	"path/filepath"
)

var errChart = errors.New("this is a Helm chart; expand it first, as in `helm template . | precast render -`")

// IsChart reports whether a folder is a Helm chart that no kustomization wraps.
func IsChart(dir string) bool {
	return exists(filepath.Join(dir, "Chart.yaml")) && kustomizationIn(dir) == ""
}
