package egress

import (
	"cmp"
	_ "crypto/sha512" // A digest parses only if its hash is linked in.
	"math"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/distribution/reference"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/settings/v1alpha1"
	"github.com/precast-krm/precast/internal/config"
)

var settingsPath = field.NewPath("spec", "egress")

// gatewaySettings are the settings that all gateways share, with their defaults.
type gatewaySettings struct {
	v1alpha1.Egress

	image         image
	writerEnabled bool
	// spreads lack only a gateway's selector.
	spreads []corev1.TopologySpreadConstraint
}

// readSettings reports the settings that are wrong. It returns them even so,
// for the gateways to be checked in the same run.
func readSettings(cfg *config.Config) *gatewaySettings {
	s := &gatewaySettings{Egress: cfg.Egress, writerEnabled: cfg.WriterEnabled()}
	s.Namespace = cmp.Or(s.Namespace, api.DefaultGatewayNamespace)
	s.Image = cmp.Or(s.Image, defaultImage)
	s.image = parseImage(s.Image)

	namespacePath := settingsPath.Child("namespace")
	cfg.Report(namespacePath).CheckNamespace(namespacePath, s.Namespace)
	s.checkImage(cfg)
	for key, value := range s.NodeSelector {
		checkLabel(cfg, settingsPath.Child("nodeSelector").Key(key), key, value)
	}
	s.readSpread(cfg, "zone", s.TopologySpread.Zone, corev1.LabelTopologyZone)
	s.readSpread(cfg, "hostname", s.TopologySpread.Hostname, corev1.LabelHostname)
	return s
}

// readSpread adds the constraint that a setting under topologySpread asks for, if it is set.
func (s *gatewaySettings) readSpread(cfg *config.Config, name string, spread *v1alpha1.Spread, key string) {
	if spread == nil {
		return
	}
	path := settingsPath.Child("topologySpread", name)
	c := corev1.TopologySpreadConstraint{
		MaxSkew:           ptr.Deref(spread.MaxSkew, 1),
		TopologyKey:       cmp.Or(spread.TopologyKey, key),
		WhenUnsatisfiable: cmp.Or(spread.WhenUnsatisfiable, corev1.ScheduleAnyway),
	}
	if c.MaxSkew < 1 {
		cfg.Errorf(path.Child("maxSkew"), "is %d; use 1 or more", c.MaxSkew)
	}
	checkLabel(cfg, path.Child("topologyKey"), c.TopologyKey, "")
	if action := c.WhenUnsatisfiable; action != corev1.ScheduleAnyway && action != corev1.DoNotSchedule {
		cfg.Errorf(path.Child("whenUnsatisfiable"), "unknown action %q; use ScheduleAnyway or DoNotSchedule", action)
	}
	s.spreads = append(s.spreads, c)
}

func checkLabel(cfg *config.Config, path *field.Path, key, value string) {
	if len(validation.IsQualifiedName(key)) > 0 {
		cfg.Errorf(path, "%q is not a label key; write one such as pool or example.com/pool", key)
	}
	if len(validation.IsValidLabelValue(value)) > 0 {
		cfg.Errorf(path, `%q is not a label value; use at most 63 letters, digits, "-", "_" and ".", `+
			`with a letter or digit at each end`, value)
	}
}

const (
	// defaultImage names its registry, since CRI-O refuses a short name.
	defaultImage = "docker.io/envoyproxy/envoy:v1.40.2"
	// oldestMinor is the first Envoy 1.x that knows admin.allow_paths.
	oldestMinor = 37
	// cpuLimitMinor is the first that fits its worker threads to the CPU limit unasked.
	cpuLimitMinor = 40
)

// image is what a reference to one tells.
type image struct {
	// name is the last part of the repository. It is empty if the reference is not valid.
	name, tag string
	// minor is the 31 in tags such as v1.31.2, 1.31 and distroless-v1.31-latest. Any other tag counts as the newest.
	minor int
}

var versionPattern = regexp.MustCompile(`(?:^|-)v?1\.(\d+)(?:$|[.-])`)

func parseImage(text string) image {
	i := image{minor: math.MaxInt}
	parsed, _ := reference.Parse(text)
	if named, ok := parsed.(reference.Named); ok {
		i.name = path.Base(named.Name())
	}
	if tagged, ok := parsed.(reference.Tagged); ok {
		i.tag = tagged.Tag()
	}
	if version := versionPattern.FindStringSubmatch(i.tag); version != nil {
		i.minor, _ = strconv.Atoi(version[1]) // too many digits give the largest number
	}
	return i
}

// IsTooOld reports whether an image's tag shows an Envoy that would refuse the gateways' config.
func IsTooOld(image string) bool { return parseImage(image).minor < oldestMinor }

// hasSleep reports whether the image is Envoy's Ubuntu image, or a mirror of it.
func (s *gatewaySettings) hasSleep() bool {
	return s.image.name == "envoy" && strings.HasPrefix(s.image.tag, "v1.") && !strings.Contains(s.Image, "distroless")
}

func (s *gatewaySettings) checkImage(cfg *config.Config) {
	at := settingsPath.Child("image")
	switch {
	case s.image.name == "":
		cfg.Errorf(at, "%q is not an image reference; write one such as %s", s.Image, defaultImage)
	case s.image.minor >= oldestMinor:
	case strings.Contains(s.image.name, "envoy"):
		cfg.Errorf(at, "the tag shows Envoy 1.%d, which would refuse the gateways' config; use 1.%d or later, such as %s",
			s.image.minor, oldestMinor, defaultImage)
	default: // The version may be that of something built around Envoy.
		cfg.Report(at).Warnf(at, "if the tag means Envoy 1.%d, it will refuse the gateways' config; use 1.%d or later, "+
			"or name the image by its digest alone", s.image.minor, oldestMinor)
	}
}
