package migrate

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
)

// The operators never carry out some edits, so a spec does not tell what is served. These facts
// are read from the children, in one way for the operators' and for precast's.

// A topic is the reason of a blocker, except for the last two, which open and cut no traffic.
const (
	wouldBecomePublic krm.Topic = "WouldBecomePublic"
	trafficChanges    krm.Topic = "TrafficChanges"
	placementChanges  krm.Topic = "PlacementChanges"
	registryChanges   krm.Topic = "RegistryChanges"
	metricsChange     krm.Topic = "MetricsChange"
)

const fromTo = " changes from {old} to {value}"

var (
	publicLabel = &krm.Label{Topic: wouldBecomePublic, Added: "it admits only its clients, and would admit anyone"}
	clientLabel = &krm.Label{
		Topic: trafficChanges, Added: "it gains the client {keys}", Removed: "it loses the client {keys}",
		Changed: "its client {key} gets another key",
	}
	// A render leaves the IP to the API server, so only a change counts.
	ipLabel        = &krm.Label{Topic: trafficChanges, Changed: "the IP of its Service {key}" + fromTo}
	routeLabel     = krm.Setting(trafficChanges, "the target of its port {key}"+fromTo)
	portsLabel     = krm.Setting(trafficChanges, "the list of its Service's ports"+fromTo)
	exposureLabel  = krm.Setting(trafficChanges, "the exposure of its Service {key}"+fromTo)
	aliasLabel     = krm.Setting(trafficChanges, "its pods' alias for {key}"+fromTo)
	policyLabel    = krm.Setting(trafficChanges, "the traffic that its NetworkPolicy limits"+fromTo)
	hijackLabel    = krm.Setting(trafficChanges, "the name that it hijacks"+fromTo)
	peersLabel     = krm.Setting(trafficChanges, "the set of pods that it admits"+fromTo)
	optionLabel    = krm.Setting(trafficChanges, "tor's {key}"+fromTo)
	placementLabel = krm.Setting(placementChanges, "its pods' {key}"+fromTo)
	registryLabel  = krm.Setting(registryChanges, "the registry of its images"+fromTo)
	metricsLabel   = krm.Setting(metricsChange, "who may read its metrics at {key}"+fromTo)
)

// view is the cluster as it is, was or will be. An earlier layer hides a later one.
type view []objects

func (v view) get(id krm.ID) *object {
	for _, layer := range v {
		if layer[id] != nil {
			return layer[id]
		}
	}
	return nil
}

// changesOf compares what a family serves in two views, as far as both have the given children.
func changesOf(f *family, children []*object, before, after view) []krm.Alert {
	clientNames := map[string]string{}
	read := func(v view) []krm.Fact {
		// The first fact says that the family itself stays.
		r := reader{view: v, family: f, clientNames: clientNames, facts: []krm.Fact{{}}}
		for _, child := range children {
			if before.get(child.id()) != nil && after.get(child.id()) != nil {
				r.read(v.get(child.id()))
			}
		}
		return r.facts
	}
	return krm.Compare(read(before), read(after))
}

// checkChanges blocks those that open or cut something.
func (s *survey) checkChanges(f *family, changes []krm.Alert, cure string) {
	for _, change := range changes {
		switch change.Topic {
		case wouldBecomePublic:
			keep := "List its clients under spec.authorizedClients. A named entry must hold " + clientPrefix + "KEY"
			if s.admitted(f) != nil && !isMarked(f.deployment()) {
				keep = "List its clients under spec.authorizedClients. To publish it, delete " + f.admittedID().String()
			}
			s.block(string(change.Topic), f.id, change.Message.String(), keep)
		case trafficChanges, placementChanges:
			s.blockUnlessAccepted(string(change.Topic), f.id, change.Message.String(), cure)
		}
	}
}

// reader gathers the facts of one family in one view.
type reader struct {
	view
	family *family
	facts  []krm.Fact
	// clientNames gives a public key one name in both views, since no key is printed.
	clientNames map[string]string
}

// add states no fact if there is no value.
func (r *reader) add(label *krm.Label, key string, values ...string) {
	if value := join(slices.Compact(slices.Sorted(slices.Values(values)))); value != "" {
		r.facts = append(r.facts, label.Of(key, value))
	}
}

func (r *reader) read(child *object) {
	switch child.kind() {
	case deploymentKind:
		r.readPods(child)
	case serviceKind:
		r.readService(child)
	case policyKind:
		r.readPolicy(child)
	}
}

func (r *reader) readPods(deployment *object) {
	if r.family.kind == gatewayKind {
		r.readGateway(deployment)
	} else {
		r.readTor(deployment)
	}
	for _, alias := range deployment.items("spec", "template", "spec", "hostAliases") {
		r.add(aliasLabel, join(alias.textsAt("hostnames")), alias.text("ip"))
	}
	var registries []string
	for _, container := range containersOf(deployment) {
		host := strings.TrimSuffix(registryHost.FindString(container.text("image")), "/")
		registries = append(registries, cmp.Or(host, "docker.io"))
	}
	r.add(registryLabel, "", registries...)
}

func (r *reader) readGateway(deployment *object) {
	// Other nodes may reach the outside from other addresses, or not at all.
	pod := deployment.part("spec", "template", "spec")
	for _, key := range pod.keys("nodeSelector") {
		r.add(placementLabel, "nodeSelector", key+"="+pod.text("nodeSelector", key))
	}
	for _, toleration := range pod.items("tolerations") {
		r.add(placementLabel, "tolerations", toleration.text("key")+"="+toleration.text("value"))
	}

	// The operator spells Envoy's fields in one way, and precast in the other.
	text := r.get(configMapKind.id(deployment.GetNamespace(), deployment.GetName())).text("data", "envoy.yaml")
	config := parseObject([]byte(strings.Replace(text, "staticResources:", "static_resources:", 1)))
	clusters := map[string]*object{}
	for _, cluster := range config.items("static_resources", "clusters") {
		clusters[cluster.text("name")] = cluster
	}
	for _, listener := range config.items("static_resources", "listeners") {
		name := cmp.Or(listener.textsAt("cluster")...)
		targets := clusters[name].textsAt("address")
		for _, member := range clusters[name].textsAt("clusters") { // of an aggregate
			targets = append(targets, clusters[member].textsAt("address")...)
		}
		for i, target := range targets {
			targets[i] = api.CanonicalHost(target)
		}
		protocol, port, _ := strings.Cut(strings.TrimPrefix(listener.text("name"), r.family.id.Name+"_"), "_")
		r.add(routeLabel, port+"/"+protocol, targets...)
	}
}

func (r *reader) readService(service *object) {
	name, spec := service.GetName(), service.part("spec")
	r.add(ipLabel, name, spec.text("clusterIP"))
	r.add(exposureLabel, name, append(spec.textsAt("externalIPs"), cmp.Or(spec.text("type"), "ClusterIP"))...)
	if r.family.kind == gatewayKind { // tor's ports are in its config.
		r.add(portsLabel, "", portsOf(service)...)
	}
	label := service.label(api.HijackLabel)
	// A render leaves the label to the status writer.
	asked := label == "" && service.GetUID() == "" && r.get(r.family.id).field("spec", "hijackDns") == true
	if asked || label == api.HijackOn || label == api.HijackWaiting {
		r.add(hijackLabel, "", api.CanonicalHost(service.annotation(api.DNSNameAnnotation)))
	}
}

func portsOf(service *object) (ports []string) {
	for _, port := range service.items("spec", "ports") {
		ports = append(ports, fmt.Sprintf("%d/%s", port.number("port"), cmp.Or(port.text("protocol"), "TCP")))
	}
	return ports
}

func (r *reader) readPolicy(policy *object) {
	selector := func(peer *object, name string) string {
		text := metav1.FormatLabelSelector(new(decode[metav1.LabelSelector](peer, name)))
		return strings.Replace(text, "<none>", "any", 1)
	}
	r.add(policyLabel, "", policy.part("spec").textsAt("policyTypes")...)
	for _, rule := range policy.items("spec", "ingress") {
		if rule.items("from") == nil {
			r.add(peersLabel, "", "anyone")
		}
		for _, peer := range rule.items("from") {
			r.add(peersLabel, "", selector(peer, "podSelector")+" in the namespaces: "+selector(peer, "namespaceSelector"))
		}
	}
}

var (
	registryHost = regexp.MustCompile(`^[^/]*[.:][^/]*/`)
	// privatePort matches a listener that is off, or that no other pod can reach.
	privatePort = regexp.MustCompile(`^([0-9]+$|127\.|::1:|unix:)`)
	everyClient = regexp.MustCompile(` (\*|0\.0\.0\.0/0)$`)
	// oneSpelling leaves out what tor lets a value have or lack.
	oneSpelling = strings.NewReplacer("[", "", "]", "", ":*", "")
)

func (r *reader) readTor(deployment *object) {
	options, endpoints := map[string][]string{}, map[string][]string{}
	for line := range strings.Lines(oneSpelling.Replace(strings.ToLower(r.torrcOf(deployment)))) {
		line, _, _ = strings.Cut(strings.TrimLeft(line, "+ \t"), "#")
		words := strings.Fields(line)
		switch {
		case len(words) < 2:
		case words[0] == "hiddenserviceport":
			r.add(routeLabel, words[1], words[len(words)-1])
		case !strings.HasSuffix(words[0], "port"):
			options[words[0]] = append(options[words[0]], strings.Join(words[1:], " "))
		case !privatePort.MatchString(words[1]):
			endpoints[words[0]] = append(endpoints[words[0]], words[1])
		}
	}
	for _, option := range slices.Sorted(maps.Keys(endpoints)) {
		if option == "metricsport" { // tor opens only the first
			r.add(metricsLabel, endpoints[option][0], policyOf(options["metricsportpolicy"], "reject *"))
		} else {
			r.add(optionLabel, option, endpoints[option]...)
		}
	}
	r.add(optionLabel, "policy for clients", policyOf(options["sockspolicy"], "accept *"))
	r.add(optionLabel, "front", options["masteronionaddress"]...)
	passwords := len(options["hashedcontrolpassword"]) + len(mountedSecrets(deployment, passwordsVolume))
	r.add(optionLabel, "number of control passwords", fmt.Sprint(passwords))
	if r.family.kind == onionKind {
		r.readClients(deployment)
	}
}

// torrcOf returns what a pod's tor reads. In tor-controller's onion pods, an agent makes that from the live spec.
func (r *reader) torrcOf(deployment *object) string {
	config := r.get(configMapKind.id(r.family.id.Namespace, r.family.id.Name+configSuffix))
	if isMarked(deployment) {
		return config.text("data", "torrc") + "\n" + config.text("data", "ob_config")
	}
	if r.family.kind != onionKind {
		return config.text("data", "torfile")
	}
	parent := r.get(r.family.id)
	lines := []string{
		"MetricsPort 0.0.0.0:9035", "MetricsPortPolicy accept *",
		"MasterOnionAddress " + parent.text("spec", "masterOnionAddress"), parent.text("spec", "extraConfig"),
	}
	for _, rule := range parent.items("spec", "rules") {
		lines = append(lines, fmt.Sprintf("HiddenServicePort %d %s:%d", rule.number("port", "number"),
			rule.text("backend", "service", "name"), rule.number("backend", "service", "port", "number")))
	}
	return strings.Join(lines, "\n")
}

// policyOf returns the rules that have an effect, given tor's last resort.
func policyOf(lines []string, otherwise string) string {
	rules := strings.Split(strings.ReplaceAll(strings.Join(append(lines, otherwise), ","), ", ", ","), ",")
	text := join(rules[:slices.IndexFunc(rules, everyClient.MatchString)+1])
	if !strings.Contains(text, "reject") {
		return "anyone"
	}
	return text
}

// readClients goes by tor-controller's copy of the keys for a pod of its own. tor skips a line that it cannot read.
func (r *reader) readClients(deployment *object) {
	known := len(r.facts)
	clients := mountedSecrets(deployment, clientsVolume)
	admitted := r.get(r.family.admittedID())
	switch {
	case isMarked(deployment):
	case admitted == nil:
		clients = listedClients(r.get(r.family.id))
	default:
		clients = nil
		for _, entry := range admitted.keys("data") {
			line := admitted.entry(entry)
			if bytes.HasPrefix(line, []byte(clientPrefix)) && onionkey.CheckClient(line) == nil {
				r.addClient(path.Join(admitted.GetName(), entry), line)
			}
		}
	}
	for _, client := range clients {
		_, key := client.find(r.view)
		r.addClient(client.id.Name, key)
	}
	if len(r.facts) == known {
		r.facts = append(r.facts, krm.Fact{Label: publicLabel})
	}
}

func (r *reader) addClient(name string, line []byte) {
	key := strings.ToUpper(strings.TrimPrefix(strings.Join(strings.Fields(string(line)), ""), clientPrefix))
	if key != "" {
		r.clientNames[key] = cmp.Or(r.clientNames[key], name)
	}
	r.facts = append(r.facts, krm.Fact{Label: clientLabel, Key: krm.Quote(cmp.Or(r.clientNames[key], name)), Hidden: key})
}
