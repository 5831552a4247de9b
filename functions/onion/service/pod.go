package service

import (
	_ "embed"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/functions/onion/internal/torpod"
)

const scriptPath = torpod.MountDir + "/config/start.sh"

var (
	//go:embed start.sh
	scriptSource string
	script       = torpod.Script(scriptSource)
	//go:embed backends.sh
	backendsSource string
	backendsScript = torpod.Script(backendsSource)

	extraConfigPath = specPath.Child("extraConfig")
	refusedOptions  = []torpod.Refusal{
		{
			Option: "HiddenServiceDir",
			Reason: "would start a second service, with a new key and no client list; write another OnionService",
		},
		{Option: "%include", Reason: "would add options that precast cannot check; write them out here"},
		{
			Option: "HiddenServiceAuthorizeClient",
			Reason: "is ignored by tor, which would serve everyone; use spec.authorizedClients",
		},
		{Option: "HiddenServiceVersion", Reason: "is already set, and tor refuses a second one; remove it"},
	}
)

func (s *Service) describePod() *torpod.Pod {
	tor := s.torContainer()
	pod := &torpod.Pod{
		Name: s.Name, Namespace: s.Namespace, Resource: "onionservices",
		Template:     corev1.PodTemplateSpec{ObjectMeta: s.Spec.Template.Metadata, Spec: s.Spec.Template.Spec},
		TemplatePath: specPath.Child("template"), OptionsPath: extraConfigPath,
		Containers:     []torpod.Container{tor},
		Ports:          s.routes.Ports(),
		ServiceMonitor: s.Spec.ServiceMonitor,
		Annotations:    map[string]string{api.BackendsAnnotation: s.backendsAnnotation()},
	}
	pod.Files = map[string]string{
		"torrc": s.torrc(pod), "start.sh": script, "args": strings.Join(tor.Args, " "),
		"backends.sh": backendsScript, "backends": s.backendsFile(),
	}
	// The old pod goes first, so that a failed update never leaves a more open one serving.
	pod.Rollout.Strategy = torpod.OldPodFirst()
	if s.Identity.Address != "" {
		pod.Annotations[api.OnionAddressAnnotation] = string(s.Identity.Address)
	}
	if s.Annotations[api.PrivateAnnotation] == "false" { // the admission policy asks for it
		pod.Annotations[api.PrivateAnnotation] = "false"
	}
	if s.master != "" {
		pod.Files["ob_config"] = "MasterOnionAddress " + string(s.master) + "\n"
	}
	return pod
}

func (s *Service) torContainer() torpod.Container {
	tor := torpod.Container{
		Name:      "tor",
		Command:   []string{"sh", scriptPath},
		Args:      []string{"start", strconv.Itoa(len(s.clients))},
		Ready:     []string{"sh", scriptPath, "ready"},
		Live:      []string{"sh", scriptPath, "unchanged"},
		Ports:     []corev1.ContainerPort{torpod.MetricsPort},
		Volumes:   []corev1.Volume{s.Identity.Volume()},
		Resources: s.Spec.Template.Resources, ResourcesField: "resources",
	}
	if s.Identity.Address != "" {
		tor.Args = append(tor.Args, string(s.Identity.Address))
	}
	if len(s.clients) > 0 {
		tor.Volumes = append(tor.Volumes, s.clientsVolume())
	}
	return tor
}

func (s *Service) torrc(pod *torpod.Pod) string {
	lines := []string{"HiddenServiceDir " + torpod.RunDir + "/service"}
	if s.master != "" {
		lines = append(lines, "HiddenServiceOnionbalanceInstance 1")
	}
	lines = append(lines, "HiddenServiceVersion 3")
	lines = append(lines, s.routes.Torrc()...)
	defaults := append([]string{"SocksPort 0", "ControlPort 0"}, pod.MetricsLines()...)
	return pod.Torrc(defaults, lines, s.Spec.ExtraConfig)
}

// clientsVolume names each entry to mount, so that no client's private key comes along.
func (s *Service) clientsVolume() corev1.Volume {
	var projected corev1.ProjectedVolumeSource
	for i, client := range s.clients {
		// The kubelet would keep a deleted Secret's key mounted if it were
		// required. It is the start script that insists on every client.
		source := &corev1.SecretProjection{Optional: new(true)}
		source.Name = client.Name
		for _, entry := range client.ClientEntries() {
			source.Items = append(source.Items, corev1.KeyToPath{Key: entry, Path: fmt.Sprintf("%d.%.200s", i, entry)})
		}
		projected.Sources = append(projected.Sources, corev1.VolumeProjection{Secret: source})
	}
	return corev1.Volume{Name: "tor-clients", VolumeSource: corev1.VolumeSource{Projected: &projected}}
}
