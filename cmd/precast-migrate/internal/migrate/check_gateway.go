package migrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/precast-krm/precast/api"
)

// checkGateway requires that the deploy changes who runs a gateway, and not where its traffic goes.
func (c checker) checkGateway(f *family) {
	live, rendered := firstOf(serviceKind, f.children), firstOf(serviceKind, f.rendered)
	if live == nil || rendered == nil || isMarked(live) {
		return
	}
	differs := func(message string) {
		c.block("TrafficChanges", f.id, message, "Make the manifests match the cluster, and make this change after the move")
	}
	if lost := missingFrom(portsOf(rendered), portsOf(live)); len(lost) > 0 {
		differs("the manifests lack its port " + join(lost))
	}
	if from, to := hostOf(live), hostOf(rendered); from != to {
		differs(fmt.Sprintf("it leads to %s, and in the manifests to %s", from, to))
	}
	// Without the status writer, the label is rendered and the parent is not.
	hijacks := c.rendered[f.id].field("spec", "hijackDns") == true || rendered.label(api.HijackLabel) == api.HijackOn
	if live.label(api.HijackLabel) == api.HijackOn && !hijacks {
		differs("its name is hijacked, and would no longer be")
	}
	c.checkPlacement(f)
}

// checkPlacement matters because other nodes may reach the outside from other addresses, or not at all.
func (c checker) checkPlacement(f *family) {
	for _, name := range []string{"nodeSelector", "tolerations"} {
		path := []string{"spec", "template", "spec", name}
		if f.deployment().field(path...) != nil && f.renderedDeployment().field(path...) == nil {
			c.block("PlacementChanges", f.id, "its pods would lose their "+name+", and move to other nodes",
				"Set egress."+name+". `precast-migrate export` prints the operator's settings")
		}
	}
}

func hostOf(service *object) string {
	return strings.ToLower(strings.TrimSuffix(service.annotation(api.DNSNameAnnotation), "."))
}

func portsOf(service *object) (ports []string) {
	for _, port := range service.items("spec", "ports") {
		ports = append(ports, fmt.Sprintf("%d/%s", port.number("port"), cmp.Or(port.text("protocol"), "TCP")))
	}
	return ports
}

// missingFrom returns those of wanted that have lacks.
func missingFrom(have, wanted []string) []string {
	return slices.DeleteFunc(slices.Clone(wanted), func(word string) bool { return slices.Contains(have, word) })
}

// sharedPolicy comes with egress-operator's manifests, and lets every gateway out.
var sharedPolicy = policyKind.id(api.DefaultGatewayNamespace, "egress-operator-public-egress")

func (c checker) checkSharedPolicy() {
	if c.scope.has(egressOperator) && c.live[sharedPolicy] != nil && c.rendered[sharedPolicy] == nil {
		c.note(sharedPolicy, "it lets the gateways out, and came with the operator's manifests",
			"Move it into your own. `precast-migrate export` prints it")
	}
}
