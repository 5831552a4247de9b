package tor

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/krm"
)

// acceptEveryone is tor-controller's default, which its CRD writes into stored objects.
var acceptEveryone = []string{"accept 0.0.0.0/0", "accept ::/0"}

// readPolicy returns the rules in tor's spelling, or nil if the user has written none.
func readPolicy(report *krm.Report, path *field.Path, texts []string) (rules []string) {
	if slices.Equal(texts, acceptEveryone) {
		return nil
	}
	for i, text := range texts {
		for part := range strings.SplitSeq(text, ",") {
			if rule, valid := parseRule(part); valid {
				rules = append(rules, rule)
			} else {
				report.Errorf(path.Index(i), `%q is not a rule; write "accept" or "reject", and then "*", `+
					`an IP address or a range such as 10.0.0.0/8`, part)
			}
		}
	}
	// tor admits a client that no rule matches, so a final "accept" would keep nobody out.
	if last := len(rules) - 1; last >= 0 && strings.HasPrefix(rules[last], "accept") && rules[last] != "accept *" {
		rules = append(rules, "reject *")
	}
	return rules
}

func parseRule(text string) (rule string, valid bool) {
	words := strings.Fields(text)
	if len(words) != 2 || !slices.Contains([]string{"accept", "reject", "accept6", "reject6"}, words[0]) {
		return "", false
	}
	verb, onlyIPv6 := strings.CutSuffix(words[0], "6")
	pattern, valid := parsePattern(strings.TrimSuffix(words[1], ":*")) // a client's port is never looked at
	if onlyIPv6 && pattern == "*" {
		pattern = "*6"
	}
	return verb + " " + pattern, valid && (!onlyIPv6 || pattern == "*6" || pattern[0] == '[')
}

// parsePattern puts an IPv6 address in brackets, without which tor misreads it.
func parsePattern(text string) (pattern string, valid bool) {
	switch text {
	case "*", "*4", "*6":
		return text, true
	case "private":
		return "private:*", true
	}
	host, bits, isRange := strings.Cut(text, "/")
	address, err := netip.ParseAddr(strings.Trim(host, "[]"))
	if pattern = address.String(); address.Is6() {
		pattern = "[" + pattern + "]"
	}
	if isRange {
		_, rangeErr := netip.ParsePrefix(address.String() + "/" + bits)
		pattern, err = pattern+"/"+bits, cmp.Or(err, rangeErr)
	}
	return pattern, err == nil && address.Zone() == ""
}

// shareClientPolicy gives every client port the one policy that tor has for them all.
func (s listeners) shareClientPolicy(report *krm.Report) {
	first := slices.IndexFunc(s, func(l listener) bool { return l.IsClient() && l.Policy != nil })
	for i, l := range s {
		switch {
		case first < 0 || !l.IsClient():
		case l.Policy == nil:
			s[i].Policy = s[first].Policy
		case !slices.Equal(l.Policy, s[first].Policy):
			report.Errorf(l.Path.Child("policy"), "tor has one policy for all client ports, and %s has another; "+
				"make them the same, or write a Tor for each", s[first].Path)
		}
	}
}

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
