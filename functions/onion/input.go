package onion

import (
	"regexp"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/seal"
)

// input looks up what OnionServices name, from any number of goroutines.
type input struct {
	index   *krm.Index
	secrets seal.Reader
	// checks are run on the entries that are fetched from a store.
	checks *krm.ValueChecks
	// serviceSpecs holds a *corev1.ServiceSpec for each *krm.Object read so far.
	serviceSpecs sync.Map
	// renamedKeys is for the rare service whose default key is not in the input.
	renamedKeys func() map[krm.ID]*krm.Object
}

func newInput(run *krm.Run, cfg *config.Config) *input {
	index := run.Index
	renamedKeys := sync.OnceValue(func() map[krm.ID]*krm.Object { return findRenamedKeys(index) })
	return &input{index: index, secrets: seal.NewReader(cfg), checks: &run.ValueChecks, renamedKeys: renamedKeys}
}

// first returns the first of ids that an object has now, or nil.
func (in *input) first(ids ...krm.ID) *krm.Object {
	for _, id := range ids {
		if o := in.index.Get(id); o != nil {
			return o
		}
	}
	return nil
}

func (in *input) serviceSpec(o *krm.Object) *corev1.ServiceSpec {
	if spec, ok := in.serviceSpecs.Load(o); ok {
		return spec.(*corev1.ServiceSpec)
	}
	var service struct {
		Spec corev1.ServiceSpec `json:"spec"`
	}
	o.Peek(&service)
	in.serviceSpecs.Store(o, &service.Spec)
	return &service.Spec
}

// findRenamedKeys returns the Secrets that would be default keys but for a name
// suffix or a hash from kustomize, by the ID of the OnionService they are for.
func findRenamedKeys(index *krm.Index) map[krm.ID]*krm.Object {
	hash := regexp.MustCompile(`-[2456789bcdfghkmt]{10}$`)
	backend := regexp.MustCompile(`-tor-obb-\d$`)
	keys := map[krm.ID]*krm.Object{}
	for _, o := range index.Objects() {
		if o.ID.GroupKind != secretKind && o.ID.GroupKind != sealedSecretKind {
			continue
		}
		if name, suffix, found := strings.Cut(o.ID.Name, api.OnionKeySecretSuffix); found && suffix != "" {
			suffix = hash.ReplaceAllString(suffix, "")
			keys[krm.ID{GroupKind: parentKind, Namespace: o.ID.Namespace, Name: name + suffix}] = o
			// A balanced service's suffix comes before its backends' numbers.
			if number := backend.FindString(name); number != "" {
				name = strings.TrimSuffix(name, number) + suffix + number
				keys[krm.ID{GroupKind: parentKind, Namespace: o.ID.Namespace, Name: name}] = o
			}
		}
	}
	return keys
}
