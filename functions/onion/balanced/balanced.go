// Package balanced expands an OnionBalancedService into an Onionbalance front and its backends.
package balanced

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/functions/onion/internal/torpod"
	"github.com/precast-krm/precast/functions/onion/service"
	"github.com/precast-krm/precast/internal/krm"
)

var (
	specPath        = field.NewPath("spec")
	backendSpecPath = specPath.Child("template", "spec")
	backendKeysPath = specPath.Child("backendKeySecrets")
	annotationsPath = field.NewPath("metadata", "annotations")
)

const (
	noProofOfWork = "has no effect, since Onionbalance does not publish the puzzle; remove it"
	alwaysPublic  = "Onionbalance has no client authorization, so a balanced service is always public; " +
		"use an OnionService, or remove this to publish it"
)

var refusedInBackends = torpod.Refusals{
	"HiddenServicePoWDefensesEnabled":   noProofOfWork,
	"HiddenServicePoWQueueRate":         noProofOfWork,
	"HiddenServicePoWQueueBurst":        noProofOfWork,
	"HiddenServiceOnionbalanceInstance": "is already set, and tor refuses a second one; remove it",
}

// References lists the fields of an OnionBalancedService that name other objects.
func References() []krm.Reference {
	all := torpod.References("spec/balancerTemplate/spec/", "spec/privateKeySecret/name", "spec/backendKeySecrets/name")
	for _, reference := range service.References() {
		reference.Path = "spec/template/" + reference.Path
		all = append(all, reference)
	}
	return all
}

// Service is an OnionBalancedService, with what it names looked up.
type Service struct {
	v1alpha2.OnionBalancedService
	torpod.Reader

	// front has the address that clients use.
	front  *service.Identity
	routes service.Routes
	// backends are OnionServices, with these addresses.
	backends  []krm.Child
	addresses []string
}

// Expand checks an OnionBalancedService, and returns its front and an OnionService for each backend.
func Expand(r torpod.Reader) torpod.Family {
	b := &Service{Reader: r}
	r.Report.Decode(&b.OnionBalancedService)
	r.CheckName(api.BackendName("", api.MaxBackends) + api.OnionMetricsSuffix)
	b.front = service.ReadIdentity(r, b.Spec.PrivateKeySecret, b.Spec.Version)
	if b.front.Unpinned {
		b.Report.Errorf(nil, "the backends need the service's address, but nothing pins it; if the Secret %s exists, "+
			"set the annotation %s to its address; for a new service, run `%s --backends %d`",
			b.front.Key.Name, api.OnionAddressAnnotation, service.Keygen(b.Parent.ID), b.Spec.Backends)
	}
	if service.ReadPrivacy(r) == "true" {
		b.Report.Errorf(service.PrivatePath, alwaysPublic)
	}
	b.checkBackendTemplate()
	b.readBackends()

	family := b.describePod().Family(b.Facts, b.backends...)
	family.Key, family.Address, family.FieldInParent = b.front.Key, b.front.Address, fieldOfBackend
	return family
}

// checkBackendTemplate reports what an OnionService may have, but a backend may not.
func (b *Service) checkBackendTemplate() {
	spec := &b.Spec.Template.Spec
	if path := backendSpecPath.Child("authorizedClients"); b.Parent.Has(path) {
		b.Report.Errorf(path, alwaysPublic)
	}
	if spec.PrivateKeySecret != (v1alpha2.SecretReference{}) {
		b.Report.Errorf(backendSpecPath.Child("privateKeySecret"), "backends with one key would be one backend; "+
			"remove the field, or name a key for each in spec.backendKeySecrets")
	}
	if spec.MasterOnionAddress != "" {
		b.Report.Errorf(backendSpecPath.Child("masterOnionAddress"),
			"the backends answer for this service's own address; remove the field")
	}
	torpod.CheckOptions(b.Report, backendSpecPath.Child("extraConfig"), spec.ExtraConfig, refusedInBackends)
}

// readBackends looks up what the front needs of its backends. The rest is checked when they are expanded.
func (b *Service) readBackends() {
	count := int(b.Spec.Backends)
	if count < 1 || count > api.MaxBackends {
		b.Report.Errorf(specPath.Child("backends"), "a number from 1 to %d is required", api.MaxBackends)
		return
	}
	if len(b.Name) > api.MaxBalancedNameLength { // each backend would repeat that error
		return
	}
	step := service.ReadOverlap(b.Reader, service.DefaultOverlap, service.MaxOverlap/api.MaxBackends)
	for number := 1; number <= count; number++ {
		child := b.newBackend(number, step)
		r := b.For(b.Parent.DeriveChild(krm.FromChild(child), fieldOfBackend))
		if number == 1 {
			b.routes = service.ReadRoutes(r, child.Spec.Rules)
		}
		identity := service.ReadIdentity(r, child.Spec.PrivateKeySecret, child.Spec.Version)
		if identity.Unpinned {
			b.Report.Errorf(nil, "the front needs the address of backend %d, but nothing pins it; if the Secret %s exists, "+
				"list its address in the annotation %s; for a new backend, run `%s --backends %d --from %[1]d`",
				number, identity.Key.Name, api.BackendAddressesAnnotation, service.Keygen(b.Parent.ID), count)
		} else if identity.Address != "" {
			child.Annotations[api.OnionAddressAnnotation] = string(identity.Address)
		}
		b.backends, b.addresses = append(b.backends, child), append(b.addresses, string(identity.Address))
	}
}

func (b *Service) newBackend(number, overlapStep int) *v1alpha2.OnionService {
	backend := &v1alpha2.OnionService{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha2.GroupVersion.String(), Kind: v1alpha2.Kind},
		ObjectMeta: metav1.ObjectMeta{Name: api.BackendName(b.Name, number), Namespace: b.Namespace},
		Spec:       b.Spec.Template.Spec,
	}
	// Each backend waits longer than the one before, so their old pods go one at a time.
	backend.Annotations = map[string]string{
		api.OverlapAnnotation: strconv.Itoa(number * overlapStep),
		api.PrivateAnnotation: "false",
	}
	pins := strings.Split(b.Annotations[api.BackendAddressesAnnotation], ",")
	if pin := strings.TrimSpace(numbered(pins, number)); pin != "" {
		backend.Annotations[api.OnionAddressAnnotation] = pin
	}
	spec := &backend.Spec
	spec.Version, spec.MasterOnionAddress = 3, string(b.front.Address)
	spec.PrivateKeySecret, spec.AuthorizedClients = numbered(b.Spec.BackendKeySecrets, number), nil
	return backend
}

// numbered returns an item by its number, which starts at 1, or the zero value after the last.
func numbered[T any](items []T, number int) (item T) {
	if number <= len(items) {
		item = items[number-1]
	}
	return item
}

// fieldOfBackend returns the field of an OnionBalancedService that a field of its backend came from.
func fieldOfBackend(backend krm.ID, field string) string {
	if rest, isKey := strings.CutPrefix(field, "spec.privateKeySecret"); isKey {
		number, _ := strconv.Atoi(backend.Name[strings.LastIndex(backend.Name, "-")+1:])
		return backendKeysPath.Index(number-1).String() + rest
	}
	rest, inSpec := strings.CutPrefix(field, "spec.")
	switch {
	case field == annotationsPath.Key(api.OnionAddressAnnotation).String():
		return annotationsPath.Key(api.BackendAddressesAnnotation).String()
	case inSpec:
		return backendSpecPath.String() + "." + rest
	}
	return field
}

// Facts describe the front. Each backend has its own, as it also answers at its own address.
func (b *Service) Facts([]krm.Child) []krm.Fact {
	onion := b.front.Onion(b.Spec.PrivateKeySecret)
	torrc := torpod.Options(strings.Join(b.routes.Torrc(), "\n"))
	onion.Backends = b.routes.Targets(torrc, b.Spec.Template.Spec.Template.Spec.HostAliases)
	onion.Instances = b.addresses
	return append(onion.Facts(), torpod.OptionFacts(torpod.Options(b.Spec.BalancerTemplate.ExtraConfig))...)
}

const neededByOnionbalance = "is how Onionbalance reaches tor; remove it"

var refusedInFront = torpod.Refusals{
	"ControlSocket":        neededByOnionbalance,
	"CookieAuthentication": neededByOnionbalance,
	"CookieAuthFile":       neededByOnionbalance,
	"HiddenServiceDir":     "would start a service with a new key; write an OnionService",
}

var (
	//go:embed front.py
	frontSource string
	frontScript = torpod.Script(frontSource)
)

// describePod returns the front. It carries no traffic: it only tells clients where the backends are.
func (b *Service) describePod() *torpod.Pod {
	front, path := &b.Spec.BalancerTemplate, specPath.Child("balancerTemplate")
	template := v1alpha2.PodTemplate{Metadata: front.Metadata, Spec: front.Spec, Resources: front.TorResources}
	pod := torpod.NewPod(b.Reader, template, path, path.Child("extraConfig"))
	pod.Tor.ResourcesField = "torResources"
	pod.Ports = b.routes.Ports()
	pod.Annotations[api.OnionAddressAnnotation] = string(b.front.Address)
	pod.StartClient(nil)
	b.addBalancer(pod)

	const control = torpod.RunDir + "/control" // only tor's user can enter it
	lines := []string{
		"ControlSocket " + control + "/socket", "CookieAuthentication 1", "CookieAuthFile " + control + "/cookie",
	}
	defaults := append([]string{"SocksPort 0"}, pod.ServeMetrics(b.Spec.ServiceMonitor)...)
	torpod.CheckOptions(b.Report, pod.OptionsPath, front.ExtraConfig, refusedInFront, torpod.RefusedInClient)
	pod.SetTorrc(defaults, lines, front.ExtraConfig)
	return pod
}

func (b *Service) addBalancer(pod *torpod.Pod) {
	const name = "onionbalance"
	hasImage := func(c corev1.Container) bool { return c.Name == name && c.Image != "" }
	if b.Config.Onion.BalancerImage == "" && !slices.ContainsFunc(pod.Template.Spec.Containers, hasImage) {
		b.Report.Errorf(nil, "Onionbalance has no official image; build one from precast's release/onionbalance, "+
			"and name it in the setting onion.balancerImage")
	}
	pod.Files["config.yaml"] = b.balancerConfig()
	script := []string{"python3", "-I", pod.AddFile("front.py", frontScript)}
	pod.Containers = append(pod.Containers, &torpod.Container{
		Name: name, Image: b.Config.Onion.BalancerImage,
		Command:   script,
		Args:      []string{"start", string(b.front.Address)},
		Ready:     slices.Concat(script, []string{"ready"}),
		Live:      slices.Concat(script, []string{"alive"}),
		Volumes:   []corev1.Volume{b.front.Volume()},
		Resources: b.Spec.BalancerTemplate.BalancerResources, ResourcesField: "balancerResources",
	})
}

// balancerConfig is Onionbalance's config.yaml. front.py puts the key on standard input once it has checked it.
func (b *Service) balancerConfig() string {
	var text strings.Builder
	fmt.Fprintf(&text, "status-socket-location: %s/onionbalance\n", torpod.RunDir)
	text.WriteString("services:\n- key: /dev/stdin\n  instances:\n")
	for i, backend := range b.backends {
		fmt.Fprintf(&text, "  - name: %s\n    address: %s\n", backend.GetName(), b.addresses[i])
	}
	return text.String()
}
