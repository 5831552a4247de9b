package source

import "path/filepath"

// IsChart reports whether a folder is a Helm chart that no kustomization wraps.
func IsChart(dir string) bool {
	return exists(filepath.Join(dir, "Chart.yaml")) && kustomizationIn(dir) == ""
}
