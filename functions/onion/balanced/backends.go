package balanced

import (
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/functions/onion/service"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
)

var (
	backendKeysPath = specPath.Child("backendKeySecrets")
	backendPinsPath = annotationsPath.Key(api.BackendAddressesAnnotation)
)

// backend is an OnionService that the front publishes.
type backend struct {
	*v1alpha2.OnionService
	address onionkey.Address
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
	step := service.ReadOverlap(b.Report, b.Annotations, service.DefaultOverlap, service.MaxOverlap/api.MaxBackends)
	for number := 1; number <= count; number++ {
		child := b.newBackend(number, step)
		r := b.For(b.Parent.DeriveChild(krm.FromChild(child), fieldOfBackend))
		if number == 1 {
			b.routes = service.ReadRoutes(r, child.Spec.Rules)
		}
		identity := service.ReadIdentity(r, child.Spec.PrivateKeySecret)
		if identity.Unpinned {
			b.Report.Errorf(nil, "the front needs the address of backend %d, but nothing pins it; if the Secret %s exists, "+
				"list its address in the annotation %s; for a new backend, run `%s --backends %d --from %[1]d`",
				number, identity.Key.Name, api.BackendAddressesAnnotation, service.Keygen(b.Parent.ID), count)
		} else if identity.Address != "" {
			child.Annotations[api.OnionAddressAnnotation] = string(identity.Address)
		}
		b.backends = append(b.backends, backend{child, identity.Address})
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
	spec.Version, spec.MasterOnionAddress = 3, string(b.Front.Address)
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
		return backendKeysPath.Index(backendNumber(backend.Name)-1).String() + rest
	}
	rest, inSpec := strings.CutPrefix(field, "spec.")
	switch {
	case field == annotationsPath.Key(api.OnionAddressAnnotation).String():
		return backendPinsPath.String()
	case inSpec:
		return backendSpecPath.String() + "." + rest
	}
	return field
}

func backendNumber(name string) int {
	number, _ := strconv.Atoi(name[strings.LastIndex(name, "-")+1:])
	return number
}
