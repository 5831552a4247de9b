package egress

import (
	_ "crypto/sha512" // A digest parses only if its hash is linked in.
	"path"
	"strconv"
	"strings"

	"github.com/distribution/reference"

	"github.com/precast-krm/precast/internal/config"
)

const (
	// defaultImage names its registry, since CRI-O refuses a short name.
	defaultImage = "docker.io/envoyproxy/envoy:v1.40.2"
	// oldestMinor is the first Envoy 1.x that knows admin.allow_paths.
	oldestMinor = 37
	// cpuLimitMinor is the first that fits its worker threads to the CPU limit unasked.
	cpuLimitMinor = 40
)

// parseImage returns the last part of an image's repository, and its tag.
func parseImage(image string) (name, tag string, ok bool) {
	parsed, _ := reference.Parse(image)
	named, ok := parsed.(reference.Named)
	if !ok {
		return "", "", false
	}
	if tagged, ok := parsed.(reference.Tagged); ok {
		tag = tagged.Tag()
	}
	return path.Base(named.Name()), tag, true
}

// hasSleep reports whether an image is Envoy's Ubuntu image, or a mirror of it.
func hasSleep(image string) bool {
	name, tag, _ := parseImage(image)
	return name == "envoy" && strings.HasPrefix(tag, "v1.") && !strings.Contains(image, "distroless")
}

// ignoresCPULimit reports whether an image's Envoy would start a worker thread for each of the node's cores.
func ignoresCPULimit(image string) bool {
	_, tag, _ := parseImage(image)
	minor, versioned := minorVersion(tag)
	return versioned && minor < cpuLimitMinor
}

// IsTooOld reports whether an image's tag shows an Envoy that would refuse the gateways' config.
func IsTooOld(image string) bool {
	_, tag, _ := parseImage(image)
	minor, versioned := minorVersion(tag)
	return versioned && minor < oldestMinor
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

func (s *gatewaySettings) checkImage(cfg *config.Config) {
	at := settingsPath.Child("image")
	name, tag, ok := parseImage(s.Image)
	minor, versioned := minorVersion(tag)
	switch {
	case !ok:
		cfg.Errorf(at, "%q is not an image reference; write one such as %s", s.Image, defaultImage)
	case !versioned || minor >= oldestMinor:
	case strings.Contains(name, "envoy"):
		cfg.Errorf(at, "the tag shows Envoy 1.%d, which would refuse the gateways' config; use 1.%d or later, such as %s",
			minor, oldestMinor, defaultImage)
	default: // The version may be that of something built around Envoy.
		cfg.Report(at).Warnf(at, "if the tag means Envoy 1.%d, it will refuse the gateways' config; use 1.%d or later, "+
			"or name the image by its digest alone", minor, oldestMinor)
	}
}
