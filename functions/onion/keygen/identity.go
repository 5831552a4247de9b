package keygen

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/store/awsstore"
)

// identity is the key of a service, or of one of its backends.
type identity struct {
	key onionkey.Key
	// owner names the service or the backend. parameter has its variables as they were written.
	owner, parameter string
	// backend is 0 for the service's own key.
	backend int
}

func (r *run) identities(ctx context.Context) {
	r.checkServiceName()
	var ids []identity
	parameter := strings.TrimSpace(r.Parameter)
	if r.FirstBackend == 0 {
		ids = append(ids, identity{key: r.key(), owner: r.Name, parameter: parameter})
	}
	for number := max(r.FirstBackend, 1); number <= r.Backends; number++ {
		beside := fmt.Sprintf("%s-backend-%d", parameter, number)
		ids = append(ids, identity{onionkey.Generate(), api.BackendName(r.Name, number), beside, number})
	}
	switch {
	case r.Parameter != "":
		r.store(ctx, ids)
	case r.Plain:
		r.writeKeys(ids, withEntries)
		r.notef("The Secret holds the key unencrypted. Keep it out of Git, unless you encrypt it first.")
	default:
		r.writeSealed(ids)
	}
}

// writeKeys writes the manifest that is made of each key's Secret, and announces the addresses.
func (r *run) writeKeys(ids []identity, manifest func(identity, *corev1.Secret) krm.Child) (written bool) {
	if r.findings.Failed() {
		return false
	}
	var manifests []*krm.Object
	for _, id := range ids {
		s := r.newSecret(id.owner + api.OnionKeySecretSuffix)
		s.Type, s.Annotations = onionkey.SecretType, map[string]string{api.OnionAddressAnnotation: string(id.key.Address())}
		manifests = append(manifests, krm.FromChild(manifest(id, s)))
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

func withEntries(id identity, s *corev1.Secret) krm.Child {
	s.Data = id.key.Entries()
	return s
}

func (r *run) writeSealed(ids []identity) {
	sealer := seal.Load(r.cfg, r.findings)
	scope := seal.DefaultScope(r.cfg)
	if r.cfg.Namespace == "" && scope != seal.ClusterWide {
		r.report.Errorf(nil, "a key is sealed for one namespace; give it with --namespace")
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

// key returns a new key, or the imported one. After an error the result must not be used.
func (r *run) key() onionkey.Key {
	if r.Import == "" {
		return onionkey.Generate()
	}
	key, err := r.readImport()
	if err != nil {
		r.report.Errorf(nil, "--import %s %v; name tor's file hs_ed25519_secret_key", r.Import, err)
	}
	return key
}

func (r *run) readImport() (onionkey.Key, error) {
	input := r.Stdin
	if r.Import != "-" {
		file, err := repo.Open(r.Import)
		if err != nil {
			return onionkey.Key{}, fmt.Errorf("cannot be read: %w", err)
		}
		defer file.Close()
		input = file
	}
	const maxSize = 1 << 16 // far above a key file's; it ends the reading of an endless file such as /dev/zero
	text, err := io.ReadAll(io.LimitReader(input, maxSize))
	if err != nil {
		return onionkey.Key{}, fmt.Errorf("cannot be read: %w", err)
	}
	return onionkey.Parse(text)
}

// journalSuffix follows the output's name in that of a file which lists each key's address before the key is
// stored. By it the next run tells the keys of an interrupted one from those of another service.
const journalSuffix = ".pending"

// store puts the keys into Parameter Store, and writes the Secrets that refer to them.
func (r *run) store(ctx context.Context, ids []identity) {
	aws := awsstore.New(r.cfg.SSM, r.cfg.Progress, r.cfg.Errorf)
	if path := field.NewPath("spec", "ssm", "parametersFile"); r.cfg.SSM.ParametersFile != "" {
		r.cfg.Report(path).Warnf(path,
			"the key goes to AWS, but a render reads this file; remove the setting before you render")
	}
	var names []store.Name
	for _, id := range ids {
		name, err := ref.Variables(r.cfg.Variables).In(r.cfg.Namespace).Name(id.parameter)
		if err != nil {
			r.report.Errorf(nil, "--ssm: %v", err)
		}
		names = append(names, name)
	}
	if r.findings.Failed() {
		return
	}

	var stored []string
	var err error
	if r.Output != "" {
		r.journal, _ = os.ReadFile(r.Output + journalSuffix)
	}
	for i, name := range names {
		err = r.put(ctx, aws, name, &ids[i])
		if !r.report.Check(nil, err) {
			break
		}
		stored = append(stored, name.String())
	}
	written := r.writeKeys(ids, withReference)
	// After any other error, AWS may have stored the key and lost the reply.
	leftNothing := errors.Is(err, awsstore.ErrExists) && len(stored) == 0 && len(r.journal) == 0
	if r.Output != "" && (written || leftNothing) {
		_ = os.Remove(r.Output + journalSuffix) // it holds only addresses
	}
	switch {
	case written:
		r.notef("The keys are in Parameter Store, as %s. The Secrets only refer to them, and are safe to commit.",
			strings.Join(stored, ", "))
	case len(stored) > 0 && r.Output != "":
		r.report.Errorf(nil, "no Secret refers to %s yet; run the same command again to finish", strings.Join(stored, ", "))
	case len(stored) > 0:
		r.report.Errorf(nil, "no Secret refers to %s; delete what is new there before you run this again",
			strings.Join(stored, ", "))
	}
}

func withReference(id identity, s *corev1.Secret) krm.Child {
	reference := ref.Prefix + strings.TrimPrefix(id.parameter, "/") + "?decode=base64"
	s.StringData = map[string]string{onionkey.KeyFileEntry: reference}
	return s
}

// put makes the parameter hold the identity's key, which may become that of an interrupted run.
func (r *run) put(ctx context.Context, aws awsstore.AWS, name store.Name, id *identity) error {
	if r.Output != "" {
		if err := appendLine(r.Output+journalSuffix, journalLine(name, id.key)); err != nil {
			return err
		}
	}
	value := secret.New(base64.StdEncoding.EncodeToString(id.key.File())) // a parameter holds text
	err := aws.Create(ctx, name, value, "Key of the onion service "+string(id.key.Address()))
	if !errors.Is(err, awsstore.ErrExists) {
		return err
	}
	request := store.Request{Name: name}
	result := aws.Fetch(ctx, []store.Request{request})[request]
	cure := "to keep that address, go on using its Secret, or give the key to --import"
	switch {
	case result.Err != nil:
		return fmt.Errorf("parameter %s exists already, and keygen cannot tell whether it stored it: %w", name, result.Err)
	case r.adopt(result.Parameters, name, id):
		return nil
	case r.Backends > 0:
		cure = "to add backends, give the first new one's number with --from"
	}
	return fmt.Errorf("%w, and may be a service's only key; %s; for a new address, choose another name", err, cure)
}

func journalLine(name store.Name, key onionkey.Key) string {
	return name.String() + " " + string(key.Address())
}

// adopt takes the key in a parameter if it is ours: this very key, as after a lost reply, or one in the journal.
func (r *run) adopt(found []store.Parameter, name store.Name, id *identity) bool {
	if len(found) != 1 || found[0].Type != store.SecureString {
		return false
	}
	file, _ := base64.StdEncoding.DecodeString(found[0].Value.Reveal())
	key, err := onionkey.Parse(file)
	if err != nil {
		return false
	}
	isImported := r.Import != "" && id.backend == 0
	if !isImported && bytes.Contains(r.journal, []byte(journalLine(name, key))) {
		id.key = key
	}
	return key.Address() == id.key.Address()
}
