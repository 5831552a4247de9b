package service

import (
	_ "embed"
	"fmt"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/functions/onion/internal/torpod"
)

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
	if s.identity.Address != "" {
		pod.Annotations[api.OnionAddressAnnotation] = string(s.identity.Address)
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
	tor := torpod.TorContainer("start.sh", strconv.Itoa(len(s.clients)))
	tor.Ports, tor.Volumes = []corev1.ContainerPort{torpod.MetricsPort}, []corev1.Volume{s.identity.Volume()}
	tor.Resources, tor.ResourcesField = s.Spec.Template.Resources, "resources"
	if s.identity.Address != "" {
		tor.Args = append(tor.Args, string(s.identity.Address))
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

// In seconds.
const (
	// DefaultOverlap gives a new pod time to publish its descriptor, and the front
	// time to fetch that and publish its own. front.py sets the front's timers.
	DefaultOverlap = 120
	// MaxOverlap is the longest that an old pod may stay.
	MaxOverlap = 8 * 60 * 60
	// defaultProgressDeadline is Kubernetes', which must be above minReadySeconds.
	defaultProgressDeadline = 600
)

const overlapScriptEntry = "overlap.sh"

var (
	//go:embed overlap.sh
	overlapScriptSource string
	overlapScript       = torpod.Script(overlapScriptSource)

	overlapPath = annotationsPath.Key(api.OverlapAnnotation)
)

// ReadOverlap returns the annotation's seconds, or else the default.
func ReadOverlap(r torpod.Reader, byDefault, limit int) int {
	text, written := r.Parent.Annotations[api.OverlapAnnotation]
	seconds, err := strconv.Atoi(text)
	if err == nil && seconds >= 1 && seconds <= limit {
		return seconds
	}
	if written {
		r.Report.Errorf(overlapPath, `%q is not a number of seconds from 1 to %d; write one in quotes, as in "%d"`,
			text, limit, DefaultOverlap)
	}
	return byDefault
}

// applyOverlap keeps a backend's old pod serving beside the new one, until clients can find that.
func (s *Service) applyOverlap(pod *torpod.Pod) {
	seconds := int32(ReadOverlap(s.Reader, 0, MaxOverlap))
	if seconds == 0 {
		return
	}
	if s.master == "" && !s.isBackend() || len(s.clients) > 0 {
		s.Report.Errorf(overlapPath, "only a public backend of a balanced service may keep its old pod; remove this")
	}
	if pod.KeepsState() {
		s.Report.Errorf(specPath.Child("template", "spec", "volumes"),
			"a backend's old and new pods run side by side, so they cannot keep tor's state on one claim; remove tor-data")
	}
	pod.Rollout = appsv1.DeploymentSpec{
		Strategy:                torpod.NewPodFirst(),
		MinReadySeconds:         seconds,
		ProgressDeadlineSeconds: new(seconds + defaultProgressDeadline),
	}
	tor := &pod.Containers[0]
	// Otherwise a changed ConfigMap would restart the old pods of all backends at once.
	tor.Live = append(tor.Live, "keys")
	tor.Command = []string{"sh", torpod.MountDir + "/config/" + overlapScriptEntry, strconv.Itoa(int(seconds))}
	pod.Files[overlapScriptEntry] = overlapScript
	torpod.CheckOptions(s.Report, extraConfigPath, s.Spec.ExtraConfig, torpod.Refusal{
		Option: "HiddenServiceNumIntroductionPoints",
		Reason: "is set by precast, and the front publishes two for each backend in any case; remove it",
	})
}
