package tor

import (
	"regexp"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/krm"
)

// clientFlag matches the flags of tor 0.4.9 for a client port on an IP address.
var clientFlag = regexp.MustCompile(`^(?i:SessionGroup=\d+|(No)?(` +
	`Isolate(ClientAddr|ClientProtocol|DestAddr|DestPort|SOCKSAuth)s?|KeepAliveIsolateSOCKSAuth|PreferSOCKSNoAuth|` +
	`IPv[46]Traffic|PreferIPv6(Automap)?|DNSRequest|OnionTraffic(Only)?|ExtendedErrors|` +
	`Cache(IPv[46])?DNS|Use(IPv[46]|DNS)Cache))$`)

// readFlags refuses an unknown flag, since tor would start without the isolation that it was meant to give.
func readFlags(report *krm.Report, path *field.Path, texts []string) (flags []string) {
	for i, text := range texts {
		for flag := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
			if !clientFlag.MatchString(flag) {
				report.Errorf(path.Index(i), "unknown flag %q, which tor would ignore; see SocksPort in tor's manual, "+
					"or for a newer flag write the port's line in spec.config", flag)
			}
			flags = append(flags, flag)
		}
	}
	return flags
}
