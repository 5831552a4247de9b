package render

import (
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/source"
)

// Discover returns the precast.yaml by which a folder opts in to being rendered,
// or "". The objects in it do not count: a plugin that claimed every app with an
// OnionService would fight the operator from the moment it was installed.
//
// The file is not read. If it is broken, the render must say so, rather than
// the app be deployed without precast.
func Discover(dir string) string {
	if source.IsChart(dir) {
		return ""
	}
	return repo.Of(dir, hostSettings().Root).Nearest(dir, config.FileName)
}
