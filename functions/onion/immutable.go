package onion

import (
	"crypto/sha256"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/yamltree"
)

const (
	copiesSuffix = "-tor-clients"
	// clientsHashAnnotation, on the pod, makes a new key in an immutable Secret replace it.
	clientsHashAnnotation = "precast.dev/clients-hash"
)

var deploymentKind = schema.GroupKind{Group: "apps", Kind: "Deployment"}

// immutableClients holds what lets a key in an immutable Secret be revoked. The kubelet
// reads such a Secret once, and gives even a new pod the old key if that pod's life
// overlaps the old one's. So the pod mounts a mutable copy wherever one can be made.
type immutableClients struct {
	copies map[string][]byte
	// secrets has the immutable Secrets, by their client's place in the list.
	secrets map[int]*secret
}

func isImmutable(c *secret) bool {
	var fields struct {
		Immutable bool `json:"immutable"`
		Spec      struct {
			Template struct {
				Immutable bool `json:"immutable"`
			} `json:"template"`
		} `json:"spec"`
	}
	c.Peek(&fields)
	return fields.Immutable || fields.Spec.Template.Immutable
}

// followImmutable takes note of the next client, whose Secret is immutable.
func (s *service) followImmutable(c *secret, key seal.Entry, path *field.Path) {
	if isRolled(c) {
		return
	}
	s.immutable.secrets[len(s.clients)] = c
	if key.Known && !c.Sealed {
		s.immutable.copies[strconv.Itoa(len(s.clients))] = []byte(key.Text.Reveal())
		return
	}
	s.report.Notef(path, "the Secret %s is immutable, so a node may go on mounting its old key after you replace it; "+
		`remove "immutable", or give each key a new name, as %s does for a reference`, c.ID.Name, api.RollAnnotation)
}

// isRolled reports whether each new value gets a new name, which is all that it takes to revoke a key.
func isRolled(c *secret) bool {
	_, source, isChild := c.Owner()
	return c.Annotations[api.RollAnnotation] == "true" || isChild && source != c.ID.Name
}

// mountedClient returns where the pod finds a client's key.
func (s *service) mountedClient(i int) v1alpha2.SecretReference {
	if entry := strconv.Itoa(i); s.immutable.copies[entry] != nil {
		return v1alpha2.SecretReference{Name: s.Name + copiesSuffix, Key: entry}
	}
	return s.clients[i]
}

// addClientHashes edits the run's output, which by now has the SealedSecrets that precast makes.
func addClientHashes(services []*service, in *input, output []*krm.Object) {
	places := make(map[krm.ID]int, len(output))
	for i, o := range output {
		places[o.ID] = i
	}
	findSealed := func(id krm.ID) *secret {
		id.GroupKind = sealedSecretKind
		if i, found := places[id]; found {
			return in.secrets.Read(output[i])
		}
		return nil
	}
	for _, s := range services {
		id := krm.ID{GroupKind: deploymentKind, Namespace: s.Namespace, Name: s.Name + api.OnionDeploymentSuffix}
		if i, found := places[id]; found && len(s.immutable.secrets) > 0 {
			output[i] = output[i].WithTree(yamltree.With(output[i].Tree(), yamltree.NewString(s.clientsHash(findSealed)),
				"spec", "template", "metadata", "annotations", clientsHashAnnotation))
		}
	}
}

// clientsHash covers only what the output shows anyway: public keys, and ciphertext.
// It has the service's name too, so that two services do not show that they share a client.
func (s *service) clientsHash(findSealed func(krm.ID) *secret) string {
	sources := []string{s.Name}
	for i, client := range s.clients {
		c := s.immutable.secrets[i]
		if c != nil && c.Sealed {
			c = findSealed(c.ID)
		}
		if c != nil {
			sources = append(sources, keySources(c, clientEntries(client))...)
		}
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", sources)))
}

func (s *service) copiesSecret() *corev1.Secret {
	return &corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{Name: s.Name + copiesSuffix, Namespace: s.Namespace},
		Data:       s.immutable.copies,
	}
}
