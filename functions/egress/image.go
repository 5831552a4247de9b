package egress

import (
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

const (
	defaultImage = "envoyproxy/envoy:v1.40.2"
	// oldestMinor is the first Envoy 1.x that knows admin.allow_paths.
	oldestMinor = 37
)

// imagePattern is an image reference, with groups for the repository and the tag.
var imagePattern = sync.OnceValue(func() *regexp.Regexp {
	const (
		registry  = `(?:[a-zA-Z0-9][a-zA-Z0-9.-]*|\[[0-9a-fA-F:]+\])(?::[0-9]+)?`
		component = `[a-z0-9]+(?:(?:\.|__?|-+)[a-z0-9]+)*`
		tag       = `\w[\w.-]{0,127}`
		digest    = `[a-z0-9]+:[0-9a-f]{32,}`
	)
	return regexp.MustCompile(`^((?:` + registry + `/)?` + component + `(?:/` + component + `)*)(?::(` + tag + `))?(?:@` + digest + `)?$`)
})

// parseImage returns the last part of an image's repository, and its tag.
func parseImage(image string) (name, tag string, ok bool) {
	if image == defaultImage { // Most runs need not compile the pattern.
		name, tag, _ = strings.Cut(path.Base(image), ":")
		return name, tag, true
	}
	match := imagePattern().FindStringSubmatch(image)
	if match == nil {
		return "", "", false
	}
	return path.Base(match[1]), match[2], true
}

// hasSleep reports whether an image is Envoy's Ubuntu image, or a mirror of it.
func hasSleep(image string) bool {
	name, tag, _ := parseImage(image)
	return name == "envoy" && strings.HasPrefix(tag, "v1.") && !strings.Contains(image, "distroless")
}

// minorVersion finds the 31 in tags such as v1.31.2, 1.31 and distroless-v1.31-latest.
func minorVersion(tag string) (minor int, ok bool) {
	for word := range strings.SplitSeq(tag, "-") {
		if rest, isVersion := strings.CutPrefix(strings.TrimPrefix(word, "v"), "1."); isVersion {
			digits, _, _ := strings.Cut(rest, ".")
			minor, err := strconv.Atoi(digits)
			return minor, err == nil
		}
	}
	return 0, false
}

func (f *fleet) checkImage(on settingsReport) {
	at := settingsPath.Child("image")
	name, tag, ok := parseImage(f.Image)
	minor, versioned := minorVersion(tag)
	switch {
	case !ok:
		on.errorf(at, "%q is not an image reference; write one such as %s", f.Image, defaultImage)
	case !versioned || minor >= oldestMinor:
	case strings.Contains(name, "envoy"):
		on.errorf(at, "the tag shows Envoy 1.%d, which would refuse the gateways' config; use 1.%d or later, such as %s", minor, oldestMinor, defaultImage)
	default: // The version may be that of something built around Envoy.
		on(at).Warnf(at, "if the tag means Envoy 1.%d, it will refuse the gateways' config; use 1.%d or later, or name the image by its digest alone", minor, oldestMinor)
	}
}
