package tor

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/functions/onion/internal/torpod"
)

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
		port := torpod.TCPPort(l.Name, l.Port)
		port.Protocol = l.Protocol
		pod.Ports = append(pod.Ports, port)
	}
	p.allowLowPorts(&pod.Template.Spec)
	return pod
}

func (p *Tor) torContainer() torpod.Container {
	tor := torpod.ClientContainer(p.requiredPasswords(), p.Spec.ExtraArgs...)
	tor.Resources, tor.ResourcesField = p.Spec.Template.Resources, "resources"
	for _, l := range p.listeners {
		tor.Ports = append(tor.Ports, corev1.ContainerPort{Name: l.Name, ContainerPort: l.Port, Protocol: l.Protocol})
	}
	if len(p.passwords) > 0 {
		tor.Volumes = append(tor.Volumes, p.passwordsVolume())
	}
	return tor
}

// addOptions gives the pod its torrc and the included files.
func (p *Tor) addOptions() {
	defaults, lines := p.listeners.Torrc()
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
	lowest := slices.MinFunc(p.listeners, func(a, b listener) int { return cmp.Compare(a.Port, b.Port) })
	context := cmp.Or(pod.SecurityContext.DeepCopy(), &corev1.PodSecurityContext{})
	switch {
	case lowest.Port >= firstHighPort:
	case pod.HostNetwork:
		p.Report.Errorf(lowest.Path.Child("port"), "on the host's network only root may open port %d; use %d or above",
			lowest.Port, firstHighPort)
	case !slices.ContainsFunc(context.Sysctls, func(s corev1.Sysctl) bool { return s.Name == sysctl }):
		context.Sysctls = append(context.Sysctls, corev1.Sysctl{Name: sysctl, Value: strconv.Itoa(int(lowest.Port))})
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
