package keygen

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/seal"
)

// identity is the key of a service, or of one of its backends.
type identity struct {
	key onionkey.Key
	// backend is 0 for the service's own key.
	backend int
}

func (r *run) identities(ctx context.Context) Result {
	r.checkServiceName()
	var ids []identity
	if r.FirstBackend == 0 {
		ids = append(ids, identity{key: r.key()})
	}
	for number := max(r.FirstBackend, 1); number <= r.Backends; number++ {
		ids = append(ids, identity{key: onionkey.Generate(), backend: number})
	}
	var result Result
	switch {
	case r.Parameter != "":
		result = r.stored(ctx, ids)
	case r.Plain:
		result = r.plain(ids)
	default:
		result = r.sealed(ids)
	}
	if r.findings.Failed() {
		return Result{}
	}
	result.Notes = append(addressNotes(ids), result.Notes...)
	return result
}

func (r *run) checkServiceName() {
	kind, limit := v1alpha2.Kind, api.MaxOnionNameLength
	if r.Backends > 0 {
		kind, limit = v1alpha2.BalancedKind, api.MaxBalancedNameLength
	}
	if len(r.Name) > limit || len(validation.IsDNS1035Label(r.Name)) > 0 {
		r.report.Errorf(nil, `%q cannot name an %s; use at most %d lower-case letters, digits and "-", `+
			"beginning with a letter", r.Name, kind, limit)
	}
}

func addressNotes(ids []identity) (notes []string) {
	for _, id := range ids {
		if id.backend == 0 {
			notes = append(notes, fmt.Sprint("The address is ", id.key.Address()))
		} else {
			notes = append(notes, fmt.Sprintf("Backend %d has the address %s", id.backend, id.key.Address()))
		}
	}
	return notes
}

// keySecret returns a key's Secret without its entries.
func (r *run) keySecret(id identity) *corev1.Secret {
	owner := r.Name
	if id.backend > 0 {
		owner = api.BackendName(r.Name, id.backend)
	}
	s := r.newSecret(owner + api.OnionKeySecretSuffix)
	s.Annotations = map[string]string{api.OnionAddressAnnotation: string(id.key.Address())}
	s.Type = onionkey.SecretType
	return s
}

func (r *run) plain(ids []identity) (result Result) {
	if r.findings.Failed() {
		return Result{}
	}
	for _, id := range ids {
		s := r.keySecret(id)
		s.Data = id.key.Entries()
		result.Manifests = append(result.Manifests, krm.FromChild(s))
	}
	result.Notes = []string{"The Secret holds the key unencrypted. Keep it out of Git, unless you encrypt it first."}
	return result
}

func (r *run) sealed(ids []identity) (result Result) {
	sealer := seal.Load(r.cfg, r.findings)
	scope := seal.DefaultScope(r.cfg, r.findings)
	if r.cfg.Namespace == "" && scope != seal.ClusterWide {
		r.report.Errorf(nil, "a key is sealed for one namespace; give it with --namespace")
	}
	if r.findings.Failed() {
		return Result{}
	}
	for _, id := range ids {
		values := map[string]secret.Value{}
		for name, value := range id.key.Entries() {
			values[name] = secret.New(value)
		}
		sealed := seal.New(r.keySecret(id), scope)
		if err := sealer.Seal(sealed, values); err != nil {
			r.report.Errorf(nil, "the key %v", err)
		}
		result.Manifests = append(result.Manifests, krm.FromChild(sealed))
	}
	result.Notes = []string{
		"Only the Sealed Secrets controller can open the SealedSecret. Back up the controller's keys.",
	}
	return result
}
