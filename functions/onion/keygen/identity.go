package keygen

import (
	"context"
	"errors"
	"io"
	"io/fs"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/seal"
)

// identity is the key of a service, or of one of its backends.
type identity struct {
	key onionkey.Key
	// backend is 0 for the service's own key.
	backend int
}

func (r *run) identities(ctx context.Context) {
	r.checkServiceName()
	var ids []identity
	if r.FirstBackend == 0 {
		ids = append(ids, identity{key: r.key()})
	}
	for number := max(r.FirstBackend, 1); number <= r.Backends; number++ {
		ids = append(ids, identity{key: onionkey.Generate(), backend: number})
	}
	switch {
	case r.Parameter != "":
		r.store(ctx, ids)
	case r.Plain:
		r.writePlain(ids)
	default:
		r.writeSealed(ids)
	}
}

// writeKeys writes the manifest that is made of each key's Secret, and announces the addresses.
func (r *run) writeKeys(ids []identity, manifest func(identity, *corev1.Secret) krm.Child) (written bool) {
	var manifests []*krm.Object
	for _, id := range ids {
		manifests = append(manifests, krm.FromChild(manifest(id, r.keySecret(id))))
		if id.backend == 0 {
			r.notef("The address is %s", id.key.Address())
		} else {
			r.notef("Backend %d has the address %s", id.backend, id.key.Address())
		}
	}
	return !r.findings.Failed() && r.write(manifests...)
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

func (r *run) writePlain(ids []identity) {
	if r.findings.Failed() {
		return
	}
	r.writeKeys(ids, func(id identity, s *corev1.Secret) krm.Child {
		s.Data = id.key.Entries()
		return s
	})
	r.notef("The Secret holds the key unencrypted. Keep it out of Git, unless you encrypt it first.")
}

func (r *run) writeSealed(ids []identity) {
	sealer := seal.Load(r.cfg, r.findings)
	scope := seal.DefaultScope(r.cfg, r.findings)
	if r.cfg.Namespace == "" && scope != seal.ClusterWide {
		r.report.Errorf(nil, "a key is sealed for one namespace; give it with --namespace")
	}
	if r.findings.Failed() {
		return
	}
	r.writeKeys(ids, func(id identity, s *corev1.Secret) krm.Child {
		values := map[string]secret.Value{}
		for name, value := range id.key.Entries() {
			values[name] = secret.New(value)
		}
		sealed := seal.New(s, scope)
		if err := sealer.Seal(sealed, values); err != nil {
			r.report.Errorf(nil, "the key %v", err)
		}
		return sealed
	})
	r.notef("Only the Sealed Secrets controller can open the SealedSecret. Back up the controller's keys.")
}

// maxImportSize is far above a key file's size. It ends the reading of an endless file such as /dev/zero.
const maxImportSize = 1 << 16

// key returns a new key, or the imported one. After an error the result must not be used.
func (r *run) key() onionkey.Key {
	if r.Import == "" {
		return onionkey.Generate()
	}
	file, err := r.readImport()
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	if err != nil {
		r.report.Errorf(nil, "--import %s cannot be read: %v; name tor's file hs_ed25519_secret_key", r.Import, err)
		return onionkey.Key{}
	}
	key, err := onionkey.Parse(file)
	if err != nil {
		r.report.Errorf(nil, "--import %s %v; name tor's file hs_ed25519_secret_key", r.Import, err)
	}
	return key
}

func (r *run) readImport() ([]byte, error) {
	input := r.Stdin
	if r.Import != "-" {
		file, err := repo.Open(r.Import)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		input = file
	}
	return io.ReadAll(io.LimitReader(input, maxImportSize))
}
