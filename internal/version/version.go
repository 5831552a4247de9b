// Package version says which build of precast this is.
package version

import (
	"cmp"
	"runtime/debug"
)

// release is set by the linker for archives and images.
var release string

// String returns the release, or else the version that Go recorded.
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(release, info.Main.Version, "(devel)")
	}
	return cmp.Or(release, "(devel)")
}
