package egress

import (
	"net/netip"

	"github.com/precast-krm/precast/internal/krm"
)

var hijackPath = specPath.Child("hijackDns")

func (g *gateway) checkHijack(report *krm.Report) {
	if !g.HijackDNS {
		return
	}
	if _, err := netip.ParseAddr(g.DNSName); err == nil {
		report.Errorf(hijackPath, "cannot work, since nobody looks up an address; remove it, "+
			"and point clients at the gateway's Service")
	} else if !g.settings.writerEnabled {
		report.Warnf(hijackPath, "with the status writer disabled, nothing waits for the gateway's pods "+
			"before DNS points at them; enable statusWriter, or turn hijackDns on only once the pods are ready")
	}
}

// checkHijacks reports each gateway that hijacks a host which an earlier one has.
func checkHijacks(expansions []expansion) {
	hijackers := map[string]*krm.Object{}
	for _, e := range expansions {
		if first := hijackers[e.hijacks]; first != nil {
			e.report.Errorf(hijackPath, "%s hijacks the same dnsName%s, and DNS can point at only one gateway; "+
				"list all ports in one ExternalService, or turn one hijack off", first.ID, first.SeeLocation())
		} else if e.hijacks != "" {
			hijackers[e.hijacks] = e.parent
		}
	}
}
