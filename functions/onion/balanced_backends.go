package onion

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
)

var (
	backendKeysPath = specPath.Child("backendKeySecrets")
	backendPinsPath = annotationsPath.Key(api.BackendAddressesAnnotation)
)

// readBackends reads each backend as the OnionService that it will be, since the
// front needs its address. It reports whether all of them are valid.
func (b *balanced) readBackends(in *input, findings *krm.Findings) (valid bool) {
	count := int(b.Spec.Backends)
	if count < 1 || count > api.MaxBackends {
		b.report.Errorf(specPath.Child("backends"), "a number from 1 to %d is required", api.MaxBackends)
		return false
	}
	if len(b.Name) > api.MaxBalancedNameLength { // each backend would repeat that error
		return false
	}
	step := readOverlap(b.report, b.Annotations, defaultOverlap, maxOverlap/api.MaxBackends)
	for number := 1; number <= count; number++ {
		child := b.parent.DeriveChild(krm.FromChild(b.backend(number, step)), fieldOfBackend)
		if backend := readService(child, in, findings.On(child)); backend != nil {
			b.checkOwnKey(backend)
			b.backends = append(b.backends, backend)
		}
	}
	return len(b.backends) == count
}

func (b *balanced) backend(number, overlapStep int) *v1alpha2.OnionService {
	backend := &v1alpha2.OnionService{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha2.GroupVersion.String(), Kind: v1alpha2.Kind},
		ObjectMeta: metav1.ObjectMeta{Name: api.BackendName(b.Name, number), Namespace: b.Namespace},
		Spec:       b.Spec.Template.Spec,
	}
	// Each backend waits longer than the one before, so their old pods go one at a time.
	backend.Annotations = map[string]string{api.OverlapAnnotation: strconv.Itoa(number * overlapStep)}
	pins := strings.Split(b.Annotations[api.BackendAddressesAnnotation], ",")
	if pin := strings.TrimSpace(numbered(pins, number)); pin != "" {
		backend.Annotations[api.OnionAddressAnnotation] = pin
	}
	spec := &backend.Spec
	spec.Version, spec.MasterOnionAddress = 3, "" // checkOwnKey has a better message than readMaster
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
	if rest, isKey := strings.CutPrefix(field, keyPath.String()); isKey {
		return backendKeysPath.Index(backendNumber(backend.Name)-1).String() + rest
	}
	switch rest, inSpec := strings.CutPrefix(field, "spec."); {
	case field == pinPath.String():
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

func (b *balanced) checkOwnKey(backend *service) {
	if backend.address == b.front.address {
		b.report.Errorf(nil, "the backend %s has the front's address; give it a key of its own", backend.Name)
	}
	if i := slices.IndexFunc(b.backends, func(other *service) bool { return other.address == backend.address }); i >= 0 {
		b.report.Errorf(nil, "the backends %s and %s have the same address, so they would be one; give each its own key",
			b.backends[i].Name, backend.Name)
	}
}

// backendChild returns a backend's OnionService, pinned to the address that the front publishes for it.
func (b *balanced) backendChild(backend *service) *v1alpha2.OnionService {
	backend.Annotations[api.OnionAddressAnnotation] = string(backend.address)
	backend.Spec.MasterOnionAddress = string(b.front.address)
	return &backend.OnionService
}

// isBackend reports whether an OnionBalancedService yields this service in this run.
func (s *service) isBackend() bool {
	return s.parent.Parent != nil && s.parent.Parent.ID.Kind == v1alpha2.BalancedKind
}

// reportNoPin is an error for the front and the backends, whose addresses are part of each other's configuration.
func (s *service) reportNoPin() {
	owner := cmp.Or(s.parent.Parent, s.parent)
	if owner.ID.Kind != v1alpha2.BalancedKind {
		s.warnOfNoPin()
		return
	}
	var spec v1alpha2.OnionBalancedService
	owner.Peek(&spec)
	keygen := fmt.Sprintf("precast keygen %s --backends %d", owner.ID.Name, spec.Spec.Backends)
	if s.Namespace != "" {
		keygen += " -n " + s.Namespace
	}
	if !s.isBackend() {
		s.report.Errorf(nil, "the backends need the service's address, but nothing pins it; if the Secret %s exists, "+
			"set the annotation %s to its address; for a new service, run `%s`",
			s.key.Name, api.OnionAddressAnnotation, keygen)
		return
	}
	s.report.Errorf(nil, "the front needs the address of backend %d, but nothing pins it; if the Secret %s exists, "+
		"list its address in the annotation %s; for a new backend, run `%s --from %[1]d`",
		backendNumber(s.Name), s.key.Name, api.BackendAddressesAnnotation, keygen)
}

// warnOfServicesAtFronts points out an OnionService that would publish over a balanced service.
func warnOfServicesAtFronts(services []*service) {
	fronts := map[onionkey.Address]*krm.Object{}
	for _, s := range services {
		if s.isBackend() && s.master != "" {
			fronts[s.master] = s.parent.Parent
		}
	}
	for _, s := range services {
		if front := fronts[s.address]; front != nil {
			s.report.Warnf(nil, "%s%s has the same address, and clients reach whichever published last; "+
				"give each service its own key", front.ID, front.SeeLocation())
		}
	}
}
