package balanced

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/functions/onion/internal/torpod"
)

const (
	balancerName     = "onionbalance"
	frontScriptEntry = "front.py"

	neededByOnionbalance = "is how Onionbalance reaches tor; remove it"
)

var (
	//go:embed front.py
	frontScriptSource string
	frontScript       = torpod.Script(frontScriptSource)

	balancerPath    = specPath.Child("balancerTemplate")
	frontConfigPath = balancerPath.Child("extraConfig")
	refusedInFront  = append([]torpod.Refusal{
		{Option: "ControlSocket", Reason: neededByOnionbalance},
		{Option: "CookieAuthentication", Reason: neededByOnionbalance},
		{Option: "CookieAuthFile", Reason: neededByOnionbalance},
		{Option: "HiddenServiceDir", Reason: "would start a service with a new key; write an OnionService"},
	}, torpod.RefusedInClient...)
)

// describePod returns the front. It carries no traffic: it only tells clients where the backends are.
func (b *Service) describePod() *torpod.Pod {
	template := &b.Spec.BalancerTemplate
	torpod.CheckOptions(b.Report, frontConfigPath, template.ExtraConfig, refusedInFront...)
	tor := torpod.TorContainer(torpod.ClientScriptEntry, "") // it needs no password
	tor.Ports = []corev1.ContainerPort{torpod.MetricsPort}
	tor.Resources, tor.ResourcesField = template.TorResources, "torResources"
	pod := &torpod.Pod{
		Name: b.Name, Namespace: b.Namespace, Resource: "onionbalancedservices",
		Template:     corev1.PodTemplateSpec{ObjectMeta: template.Metadata, Spec: template.Spec},
		TemplatePath: balancerPath, OptionsPath: frontConfigPath,
		Containers:     []torpod.Container{tor, b.balancerContainer()},
		Ports:          b.routes.Ports(),
		ServiceMonitor: b.Spec.ServiceMonitor,
		Annotations:    map[string]string{api.OnionAddressAnnotation: string(b.front.Address)},
	}
	pod.Files = map[string]string{
		"torrc": b.torrc(pod), torpod.ClientScriptEntry: torpod.ClientScript,
		"config.yaml": b.balancerConfig(), frontScriptEntry: frontScript,
	}
	return pod
}

func (b *Service) balancerContainer() torpod.Container {
	template := &b.Spec.BalancerTemplate
	hasImage := func(c corev1.Container) bool { return c.Name == balancerName && c.Image != "" }
	if b.Config.Onion.BalancerImage == "" && !slices.ContainsFunc(template.Spec.Containers, hasImage) {
		b.Report.Errorf(nil, "Onionbalance has no official image; build one from precast's release/onionbalance, "+
			"and name it in the setting onion.balancerImage")
	}
	script := []string{"python3", "-I", torpod.MountDir + "/config/" + frontScriptEntry}
	return torpod.Container{
		Name: balancerName, Image: b.Config.Onion.BalancerImage,
		Command:   script,
		Args:      []string{"start", string(b.front.Address)},
		Ready:     slices.Concat(script, []string{"ready"}),
		Live:      slices.Concat(script, []string{"alive"}),
		Volumes:   []corev1.Volume{b.front.Volume()},
		Resources: template.BalancerResources, ResourcesField: "balancerResources",
	}
}

// torrc puts the control socket in a folder that only tor's user can enter.
func (b *Service) torrc(pod *torpod.Pod) string {
	const control = torpod.RunDir + "/control"
	defaults := append([]string{"SocksPort 0"}, pod.MetricsLines()...)
	lines := []string{
		"ControlSocket " + control + "/socket", "CookieAuthentication 1", "CookieAuthFile " + control + "/cookie",
	}
	return pod.Torrc(defaults, lines, b.Spec.BalancerTemplate.ExtraConfig)
}

// balancerConfig is Onionbalance's config.yaml. front.py puts the key on standard input once it has checked it.
func (b *Service) balancerConfig() string {
	var text strings.Builder
	fmt.Fprintf(&text, "status-socket-location: %s/onionbalance\n", torpod.RunDir)
	text.WriteString("services:\n- key: /dev/stdin\n  instances:\n")
	for _, backend := range b.backends {
		fmt.Fprintf(&text, "  - name: %s\n    address: %s\n", backend.Name, backend.Annotations[api.OnionAddressAnnotation])
	}
	return text.String()
}
