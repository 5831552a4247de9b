// Package tor expands a Tor into a daemon that serves no onion: a proxy for other pods, or a relay.
package tor

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/functions/onion/internal/torpod"
	"github.com/precast-krm/precast/internal/krm"
)

var (
	specPath      = field.NewPath("spec")
	torConfigPath = specPath.Child("config")
)

// References lists the fields of a Tor that name other objects.
func References() []krm.Reference {
	return append(torpod.References("spec/template/spec/", "spec/control/secretRef/name"),
		krm.Reference{Path: "spec/configMapKeyRef/name", Kind: "ConfigMap"})
}

// Tor is the resource, with what it names looked up.
type Tor struct {
	v1alpha2.Tor
	torpod.Reader

	listeners listeners
	passwords []password
	// included has the options of the further torrc files that are in the input, and arguments those of extraArgs.
	included, arguments []torpod.Option
	pod                 *torpod.Pod
}

// Expand checks a Tor, and returns its family.
func Expand(r torpod.Reader) torpod.Family {
	p := &Tor{Reader: r}
	r.Report.Decode(&p.Tor)
	p.listeners = readListeners(r.Report, &p.Spec)
	p.checkNameAndMetrics()
	if replicas := p.Spec.Replicas; replicas != nil && *replicas < 0 {
		r.Report.Errorf(specPath.Child("replicas"), "the number of pods cannot be negative; use 0 or more")
	}
	p.readPasswords()
	p.pod = p.describePod()
	p.readOptions()
	p.addOptions()
	p.checkServer()
	p.noteOpenProxy()
	return r.Family(p.pod, p.Facts)
}

func (p *Tor) checkNameAndMetrics() {
	if p.listeners.get(metricsPort) != nil {
		p.CheckName(api.OnionMetricsSuffix)
		return
	}
	p.CheckName(api.OnionServiceSuffix)
	if p.Spec.ServiceMonitor {
		p.Report.Errorf(specPath.Child("serviceMonitor"), "there are no metrics to monitor; set spec.metrics.enable")
	}
}

func (p *Tor) noteOpenProxy() {
	i := slices.IndexFunc(p.listeners, listener.isOpenProxy)
	if i >= 0 && !torpod.Sets(p.options(), "SocksPolicy") {
		p.Report.Notef(p.listeners[i].path, "every pod in the cluster may use this proxy to reach any host; "+
			`limit it with a NetworkPolicy or with policy, or set policy: ["accept *"] to say that this is meant`)
	}
}

func (p *Tor) describePod() *torpod.Pod {
	pod := &torpod.Pod{
		Name: p.Name, Namespace: p.Namespace, Resource: "tors",
		Template:     corev1.PodTemplateSpec{ObjectMeta: p.Spec.Template.Metadata, Spec: p.Spec.Template.Spec},
		TemplatePath: specPath.Child("template"), OptionsPath: torConfigPath,
		Containers:     []torpod.Container{p.torContainer()},
		ServiceMonitor: p.Spec.ServiceMonitor,
	}
	pod.Rollout.Replicas = p.Spec.Replicas
	for _, l := range p.listeners {
		port := torpod.TCPPort(l.name, l.port)
		port.Protocol = l.protocol
		pod.Ports = append(pod.Ports, port)
	}
	p.allowLowPorts(&pod.Template.Spec)
	return pod
}

func (p *Tor) torContainer() torpod.Container {
	tor := torpod.TorContainer(torpod.ClientScriptEntry, p.requiredPasswords())
	tor.Args = append(tor.Args, p.Spec.ExtraArgs...)
	tor.Resources, tor.ResourcesField = p.Spec.Template.Resources, "resources"
	for _, l := range p.listeners {
		tor.Ports = append(tor.Ports, corev1.ContainerPort{Name: l.name, ContainerPort: l.port, Protocol: l.protocol})
	}
	if len(p.passwords) > 0 {
		tor.Volumes = append(tor.Volumes, p.passwordsVolume())
	}
	return tor
}

// addOptions gives the pod its torrc and the included files.
func (p *Tor) addOptions() {
	defaults, lines := p.listeners.torrc()
	if len(p.passwords) > 0 {
		lines = append(lines, "%include "+torpod.RunDir+"/passwords") // the start script writes their hashes there
	}
	torrc := p.pod.Torrc(defaults, lines, p.Spec.Config, slices.Concat(p.included, p.arguments)...)
	if len(p.Spec.ConfigMapKeyRef) > 0 {
		// The blank line ends a value that the user's text may have left open with a backslash.
		torrc += "\n%include " + torpod.MountDir + "/includes\n"
		p.pod.Containers[0].Volumes = append(p.pod.Containers[0].Volumes, p.includesVolume())
	}
	p.pod.Files = map[string]string{"torrc": torrc, torpod.ClientScriptEntry: torpod.ClientScript}
}

// allowLowPorts lets tor open a port such as 53 without a capability. The
// restricted Pod Security level allows the setting, which holds for this pod alone.
func (p *Tor) allowLowPorts(pod *corev1.PodSpec) {
	const sysctl, firstHighPort = "net.ipv4.ip_unprivileged_port_start", 1024
	if len(p.listeners) == 0 {
		return
	}
	lowest := slices.MinFunc(p.listeners, func(a, b listener) int { return cmp.Compare(a.port, b.port) })
	context := cmp.Or(pod.SecurityContext.DeepCopy(), &corev1.PodSecurityContext{})
	switch {
	case lowest.port >= firstHighPort:
	case pod.HostNetwork:
		p.Report.Errorf(lowest.path.Child("port"), "on the host's network only root may open port %d; use %d or above",
			lowest.port, firstHighPort)
	case !slices.ContainsFunc(context.Sysctls, func(s corev1.Sysctl) bool { return s.Name == sysctl }):
		context.Sysctls = append(context.Sysctls, corev1.Sysctl{Name: sysctl, Value: strconv.Itoa(int(lowest.port))})
		pod.SecurityContext = context
	}
}

// includesVolume names the files so that tor, which sorts them, reads them in the order of the list.
func (p *Tor) includesVolume() corev1.Volume {
	var projected corev1.ProjectedVolumeSource
	for i, file := range p.Spec.ConfigMapKeyRef {
		projected.Sources = append(projected.Sources, corev1.VolumeProjection{ConfigMap: &corev1.ConfigMapProjection{
			LocalObjectReference: file.LocalObjectReference,
			Items:                []corev1.KeyToPath{{Key: file.Key, Path: fmt.Sprintf("%04d.conf", i)}},
			Optional:             file.Optional,
		}})
	}
	return corev1.Volume{Name: "tor-includes", VolumeSource: corev1.VolumeSource{Projected: &projected}}
}
