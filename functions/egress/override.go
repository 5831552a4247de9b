package egress

import (
	"net/netip"

	"github.com/precast-krm/precast/internal/krm"
)

func parseOverride(entry string) (address netip.Addr, ok bool) {
	address, err := netip.ParseAddr(entry)
	return address.Unmap(), err == nil && address.Zone() == ""
}

// overrides returns the addresses of ipOverride, each once.
func (g *gateway) overrides() []string {
	var addresses []string
	seen := map[netip.Addr]bool{}
	for _, entry := range g.IPOverride {
		if address, _ := parseOverride(entry); !seen[address] {
			seen[address] = true
			addresses = append(addresses, address.String())
		}
	}
	return addresses
}

func (g *gateway) checkOverrides(report *krm.Report) {
	list := specPath.Child("ipOverride")
	for i, entry := range g.IPOverride {
		address, ok := parseOverride(entry)
		if !ok {
			report.Errorf(list.Index(i), "%q is not an IP address; write one such as 192.0.2.10, with no port, range, "+
				"zone or leading zero", entry)
		} else if isLocal(address) {
			report.Errorf(list.Index(i), "%s %s", entry, loopsBack)
		}
	}
}
