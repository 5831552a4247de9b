// Package service expands an OnionService into a tor daemon that either serves
// under the pinned address, to the listed clients, or does not start.
package service

import (
	_ "embed"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/functions/onion/internal/torpod"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
)

var (
	specPath        = field.NewPath("spec")
	extraConfigPath = specPath.Child("extraConfig")
	annotationsPath = field.NewPath("metadata", "annotations")
	overlapPath     = annotationsPath.Key(api.OverlapAnnotation)
	serviceKind     = corev1.SchemeGroupVersion.WithKind("Service").GroupKind()
)

var refusedOptions = torpod.Refusals{
	"%include":             "would add options that precast cannot check; write them out here",
	"HiddenServiceDir":     "would start a second service, with a new key and no client list; write another OnionService",
	"HiddenServiceVersion": "is already set, and tor refuses a second one; remove it",
}

// References lists the fields of an OnionService that name other objects.
func References() []krm.Reference {
	return append(torpod.References("spec/template/spec/", "spec/privateKeySecret/name", "spec/authorizedClients/name"),
		krm.Reference{Path: "spec/rules/backend/service/name", GroupKind: serviceKind})
}

// Service is an OnionService, with what it names looked up.
type Service struct {
	v1alpha2.OnionService
	torpod.Reader

	identity *Identity
	routes   Routes
	clients  []v1alpha2.SecretReference
	master   onionkey.Address
	options  []torpod.Option
}

// Expand checks an OnionService, and returns its family.
func Expand(r torpod.Reader) torpod.Family {
	s := &Service{Reader: r}
	r.Report.Decode(&s.OnionService)
	r.CheckName(api.OnionMetricsSuffix)
	s.routes = ReadRoutes(r, s.Spec.Rules)
	standIns := s.addStandIns()
	s.identity = ReadIdentity(r, s.Spec.PrivateKeySecret, s.Spec.Version)
	if s.identity.Unpinned && !s.isBackend() { // the balanced service reports that
		s.Report.Warnf(nil, "the address is not pinned, so tor will serve under whatever key the Secret %s holds; "+
			"if the key exists, set the annotation %s to its address; for a new service, run `%s`",
			s.identity.Key.Name, api.OnionAddressAnnotation, Keygen(s.Parent.ID))
	}
	s.options = torpod.CheckOptions(r.Report, extraConfigPath, s.Spec.ExtraConfig, refusedOptions)
	s.readClients()
	s.readMaster()
	pod := s.describePod()
	s.applyOverlap(pod)

	family := pod.Family(s.Facts, standIns...)
	family.Key, family.Address = s.identity.Key, s.identity.Address
	return family
}

// isBackend reports whether an OnionBalancedService yields this service in this run.
func (s *Service) isBackend() bool {
	return s.Parent.Parent != nil && s.Parent.Parent.ID.Kind == v1alpha2.BalancedKind
}

func (s *Service) readMaster() {
	if s.Spec.MasterOnionAddress == "" {
		return
	}
	path := specPath.Child("masterOnionAddress")
	master, err := onionkey.ParseAddress(s.Spec.MasterOnionAddress)
	s.master = master
	if err != nil {
		s.Report.Errorf(path, "the address %v; copy the Onionbalance front end's address", err)
	} else if s.master == s.identity.Address && !s.isBackend() { // a backend hears that it has the front's key
		s.Report.Errorf(path, "this is the service's own address; give the Onionbalance front end's, "+
			"which has a key of its own")
	}
}

var (
	//go:embed start.sh
	startSource string
	//go:embed backends.sh
	backendsSource string
	//go:embed overlap.sh
	overlapSource string

	startScript    = torpod.Script(startSource)
	backendsScript = torpod.Script(backendsSource)
	overlapScript  = torpod.Script(overlapSource)
)

func (s *Service) describePod() *torpod.Pod {
	pod := torpod.NewPod(s.Reader, s.Spec.Template, specPath.Child("template"), extraConfigPath)
	pod.Ports = s.routes.Ports()
	// The old pod goes first, so that a failed update never leaves a more open one serving.
	pod.Rollout.Strategy = torpod.OldPodFirst()
	pod.Start("start.sh", startScript, strconv.Itoa(len(s.clients)))
	pod.Tor.Volumes = []corev1.Volume{s.identity.Volume()}
	pod.Tor.Project("tor-clients", s.clientSources())
	if address := string(s.identity.Address); address != "" {
		pod.Tor.Args = append(pod.Tor.Args, address)
		pod.Annotations[api.OnionAddressAnnotation] = address
	}
	if s.Annotations[api.PrivateAnnotation] == "false" { // the admission policy asks for it
		pod.Annotations[api.PrivateAnnotation] = "false"
	}
	pod.Annotations[api.BackendsAnnotation] = s.backendsAnnotation()
	pod.Files["args"] = strings.Join(pod.Tor.Args, " ")
	pod.Files["backends.sh"], pod.Files["backends"] = backendsScript, s.backendsFile()

	lines := []string{"HiddenServiceDir " + torpod.RunDir + "/service"}
	if s.master != "" {
		lines = append(lines, "HiddenServiceOnionbalanceInstance 1")
		pod.Files["ob_config"] = "MasterOnionAddress " + string(s.master) + "\n"
	}
	lines = append(lines, "HiddenServiceVersion 3")
	defaults := append([]string{"SocksPort 0", "ControlPort 0"}, pod.ServeMetrics(s.Spec.ServiceMonitor)...)
	pod.SetTorrc(defaults, append(lines, s.routes.Torrc()...), s.Spec.ExtraConfig)
	return pod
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
	// Otherwise a changed ConfigMap would restart the old pods of all backends at once.
	pod.Tor.Live = append(pod.Tor.Live, "keys")
	pod.Tor.Command = []string{"sh", pod.AddFile("overlap.sh", overlapScript), strconv.Itoa(int(seconds))}
	torpod.CheckOptions(s.Report, extraConfigPath, s.Spec.ExtraConfig, torpod.Refusals{
		"HiddenServiceNumIntroductionPoints": "is precast's to set, and the front publishes two for each backend; remove it",
	})
}
