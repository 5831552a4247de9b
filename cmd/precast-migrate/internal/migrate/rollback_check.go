package migrate

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/onionkey"
)

// checkOperatorCanServe is the plan of the way back. It requires that the operator
// can run a parent's spec, and that it would then serve what is served now.
func (r *rollback) checkOperatorCanServe(f *family) {
	const cure = "Change the manifests and their settings so that the operator would serve the same, and deploy that first"
	id := deploymentKind.id(f.id.Namespace, f.id.Name+api.OnionDeploymentSuffix)
	if f.kind == gatewayKind {
		id = deploymentKind.id(api.DefaultGatewayNamespace, f.id.Name)
	}
	faults := r.faultsOf(f)
	if faults == nil && len(f.children) > 0 {
		r.awaited = append(r.awaited, id)
	}
	before := objects{id: cmp.Or(f.deployment(), newObject(deploymentKind, id))}
	if isMarked(f.deployment()) {
		for _, fault := range faults {
			r.blockUnlessAccepted("SpecUnsupported", f.id, f.operator.name+" "+fault, cure)
		}
	} else if f.deployment() != nil {
		// The pod keeps the clients that it started with.
		before[f.admittedID()] = cmp.Or(r.admitted(f), r.saved[f.admittedID()])
	}
	after := r.operatorsChildren(f, before[id])
	r.checkChanges(f, changesOf(f, after.sorted(), view{before, r.live}, view{after, r.live}), cure)
}

var socksPolicyLine = regexp.MustCompile(`(?m)^SocksPolicy .*$`)

// operatorsChildren returns what the operator will make, as far as it serves other than the live children.
func (r *rollback) operatorsChildren(f *family, deployment *object) objects {
	made := objects{deployment.id(): deployment}
	for _, child := range f.children {
		if isMarked(child) {
			made.add(r.withoutPrecasts(f, child.clone()))
		}
	}
	if config := firstOf(configMapKind, f.children); isMarked(deployment) && config != nil && f.operator == torController {
		rules := f.parent.part("spec", "client", "socks").textsAt("policy")
		torrc := socksPolicyLine.ReplaceAllLiteralString(config.text("data", "torrc"), "")
		made[config.id()] = config.clone()
		made[config.id()].set(torrc+"\nSocksPolicy "+strings.Join(rules, ","), "data", "torfile")
	}
	if f.kind == onionKind && (isMarked(deployment) || r.admitted(f) == nil) {
		made.add(r.copyClients(f))
	}
	return made
}

// copyClients does as tor-controller does. It skips a client that it cannot find, and completes only a default entry.
func (r *rollback) copyClients(f *family) *object {
	admitted := newObject(secretKind, f.admittedID())
	for i, client := range listedClients(f.parent) {
		entry, line := client.find(view{r.live})
		if entry == onionkey.ClientPublicEntry && len(client.entries) > 1 {
			line = append([]byte(clientPrefix), line...)
		}
		if client.id != f.admittedID() { // The old copy is deleted first.
			admitted.set(base64.StdEncoding.EncodeToString(line), "data", fmt.Sprintf("client-%d.auth", i))
		}
	}
	return admitted
}

// operatorsPolicy is egress-operator's NetworkPolicy for a gateway, but for its ports.
const operatorsPolicy = `{policyTypes: [Ingress],
  ingress: [{from: [{namespaceSelector: {}, podSelector: {matchLabels: {%q: "true"}}}]}]}`

// withoutPrecasts takes from a child what only precast's annotations, settings and patches gave it.
// tor-controller leaves a Service as it is.
func (r *rollback) withoutPrecasts(f *family, child *object) *object {
	child.remove("metadata", "annotations", api.OwnerAnnotation)
	switch {
	case child.is(deploymentKind):
		child.set(r.operatorsPod(f, child), "spec", "template", "spec")
	case child.is(serviceKind) && f.kind == gatewayKind:
		child.remove("spec", "type")
		child.remove("spec", "externalIPs")
		child.set(f.parent.field("spec", "ports"), "spec", "ports")
	case child.is(policyKind):
		child.set(parseObject(fmt.Appendf(nil, operatorsPolicy, api.AllowedLabelPrefix+f.id.Name)).mapping(), "spec")
	}
	return child
}

func (r *rollback) operatorsPod(f *family, deployment *object) map[string]any {
	pod, template := decode[corev1.PodSpec](deployment, "spec", "template", "spec"), "template"
	switch f.kind {
	case balancedKind:
		template = "balancerTemplate"
	case gatewayKind:
		pod.NodeSelector, pod.Tolerations = r.gateways.placement()
	}
	pod.HostAliases = decode[corev1.PodSpec](f.parent, "spec", template, "spec").HostAliases
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&pod) // It came from such fields.
	return fields
}

// faultsOf returns what in a spec the operator would ignore or fail on. Each continues a sentence after its name.
func (r *rollback) faultsOf(f *family) (faults []string) {
	add := func(applies bool, fault string) {
		if applies {
			faults = append(faults, fault)
		}
	}
	spec := f.parent.part("spec")
	schema := schemaOf(r.saved[f.kind.crd()], f.kind).part("properties", "spec")
	for _, path := range unknownFields(spec, schema, "spec") {
		add(true, "has no field "+path+" in its CRD, and would drop it")
	}
	rules := spec.items("rules")
	for i, rule := range rules {
		service := r.live[serviceKind.id(f.id.Namespace, rule.text("backend", "service", "name"))]
		port := fmt.Sprintf("%d/TCP", rule.number("backend", "service", "port", "number"))
		add(!slices.Contains(portsOf(service), port),
			fmt.Sprintf("needs spec.rules[%d] to give the number of a port of a Service in this namespace", i))
		add(len(rules) > 1 && rule.text("port", "name") == "",
			fmt.Sprintf("needs spec.rules[%d].port.name, as there are several rules", i))
	}
	for _, template := range []string{"template", "balancerTemplate"} {
		for _, part := range append(spec.items(template, "spec", "containers"), spec.items(template, "spec", "volumes")...) {
			add(slices.Contains(operatorsPodParts[f.kind], part.text("name")),
				fmt.Sprintf("cannot merge %s in spec.%s with its own", part.text("name"), template))
		}
	}
	for _, name := range spec.keys("client") {
		add(len(spec.part("client", name).textsAt("flags")) > 1,
			"would have tor ignore spec.client."+name+".flags, as there are several")
	}
	add(f.deployment().part("spec", "template").annotation(api.PatchedConfigAnnotation) != "",
		"would drop what a patch does to its config")
	add(f.kind == gatewayKind && firstOf(policyKind, f.children) == nil,
		"would make a NetworkPolicy for it, which admits only labelled pods")
	add(spec.field("replicas") == int64(0), "takes spec.replicas: 0 for 1")
	add(f.kind == balancedKind && keyPlaceOf(f.parent).entry != onionkey.KeyFileEntry, "ignores spec.privateKeySecret.key")
	add(len(spec.textsAt("ipOverride")) > 0 && slices.Contains(spec.textsAt("protocol"), "UDP"),
		"ignores spec.ipOverride for UDP")
	return faults
}

// operatorsPodParts are the containers and volumes that tor-controller adds to a template.
var operatorsPodParts = map[kind][]string{
	onionKind:    {"tor", "private-key", "authorized-clients"},
	balancedKind: {"tor", "onionbalance", "private-key", "ob-secret", "tor-config", "onionbalance-config"},
	torKind:      {"tor", "tor-config", "tor-service", "tor-data"},
}

// unknownFields returns those that a schema would have the API server drop.
func unknownFields(o, schema *object, path string) (paths []string) {
	isOpen := schema.field("x-kubernetes-preserve-unknown-fields") == true || schema.field("additionalProperties") != nil
	for _, name := range o.keys() {
		property := schema.part("properties", name)
		if property.Object == nil && schema.text("type") == "object" && !isOpen {
			paths = append(paths, path+"."+name)
		}
		paths = append(paths, unknownFields(o.part(name), property, path+"."+name)...)
		for i, item := range o.items(name) {
			itemPath := fmt.Sprintf("%s.%s[%d]", path, name, i)
			paths = append(paths, unknownFields(item, property.part("items"), itemPath)...)
		}
	}
	return paths
}
