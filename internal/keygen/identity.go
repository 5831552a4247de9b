package keygen

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/seal"
)

// maxImportSize is far above a key file's size. It ends the reading of an endless file such as /dev/zero.
const maxImportSize = 1 << 16

func (r *run) identity(ctx context.Context) Result {
	if len(r.Name) > api.MaxOnionNameLength || len(validation.IsDNS1035Label(r.Name)) > 0 {
		r.report.Errorf(nil, `%q cannot name an OnionService; use at most %d lower-case letters, digits and "-", `+
			"beginning with a letter", r.Name, api.MaxOnionNameLength)
	}
	key := r.key()
	switch {
	case r.Parameter != "":
		return r.stored(ctx, key)
	case !r.Plain:
		return r.sealed(key)
	case r.findings.Failed():
		return Result{}
	}
	s := r.keySecret(key)
	s.Data = key.Entries()
	return identityResult(s, key,
		"The Secret holds the key unencrypted. Keep it out of Git, unless you encrypt it first.")
}

// key returns a new key, or the imported one. After an error the result must not be used.
func (r *run) key() onionkey.Key {
	if r.Import == "" {
		return onionkey.Generate()
	}
	file, err := r.readImport()
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	var key onionkey.Key
	if err != nil {
		r.report.Errorf(nil, "--import %s cannot be read: %v; name tor's file hs_ed25519_secret_key", r.Import, err)
	} else if key, err = onionkey.Parse(file); err != nil {
		r.report.Errorf(nil, "--import %s %v; name tor's file hs_ed25519_secret_key", r.Import, err)
	}
	return key
}

func (r *run) readImport() ([]byte, error) {
	input := r.Stdin
	if r.Import != "-" {
		file, err := os.Open(r.Import)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		input = file
	}
	return io.ReadAll(io.LimitReader(input, maxImportSize))
}

// keySecret returns the key's Secret without its entries.
func (r *run) keySecret(key onionkey.Key) *corev1.Secret {
	s := r.newSecret(r.Name + api.OnionKeySecretSuffix)
	s.Annotations = map[string]string{api.OnionAddressAnnotation: string(key.Address())}
	s.Type = onionkey.SecretType
	return s
}

func identityResult(manifest krm.Child, key onionkey.Key, note string) Result {
	notes := []string{"The address is " + string(key.Address()), note}
	return Result{Manifests: []*krm.Object{krm.FromChild(manifest)}, Notes: notes}
}

func (r *run) sealed(key onionkey.Key) Result {
	sealer := seal.Load(r.cfg, r.findings)
	scope := seal.DefaultScope(r.cfg, r.findings)
	if r.cfg.Namespace == "" && scope != seal.ClusterWide {
		r.report.Errorf(nil, "a key is sealed for one namespace; give it with --namespace")
	}
	if r.findings.Failed() {
		return Result{}
	}
	values := map[string]secret.Value{}
	for name, value := range key.Entries() {
		values[name] = secret.New(value)
	}
	sealed := seal.New(r.keySecret(key), scope)
	if err := sealer.Seal(sealed, values); err != nil {
		r.report.Errorf(nil, "the key %v", err)
		return Result{}
	}
	return identityResult(sealed, key,
		"Only the Sealed Secrets controller can open the SealedSecret. Back up the controller's keys.")
}
