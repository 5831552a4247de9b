package onion

import (
	"crypto/sha256"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/internal/secret/entries"
)

const (
	copiesSuffix = "-tor-clients"
	// clientsHashAnnotation, on the pod, makes a new key in an immutable Secret replace it.
	clientsHashAnnotation = "precast.dev/clients-hash"
)

// immutableClients holds what lets a key in an immutable Secret be revoked. The kubelet
// reads such a Secret once, and gives even a new pod the old key if that pod's life
// overlaps the old one's. So the pod mounts a mutable copy wherever one can be made.
type immutableClients struct {
	copies map[string][]byte
	// versions has only text that the output shows anyway: public keys and ciphertext.
	versions []string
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
func (s *service) followImmutable(c *secret, key entries.Entry, path *field.Path) {
	if key.Known && !c.Sealed {
		s.immutable.copies[strconv.Itoa(len(s.clients))] = []byte(key.Text.Reveal())
		s.immutable.versions = append(s.immutable.versions, key.Text.Reveal())
		return
	}
	// What precast seals is left out: its ciphertext is made later in the run, and a second render must agree.
	if !c.Sealed || c.ID.GroupKind == sealedSecretKind && !c.IsChild() {
		s.immutable.versions = append(s.immutable.versions, keySources(c, []string{key.Key})...)
	}
	s.report.Notef(path, "the Secret %s is immutable, so a node may go on mounting its old key after you replace it; "+
		`give a new key a new name, or remove "immutable"`, c.ID.Name)
}

// mountedClient returns where the pod finds a client's key.
func (s *service) mountedClient(i int) v1alpha2.SecretReference {
	if entry := strconv.Itoa(i); s.immutable.copies[entry] != nil {
		return v1alpha2.SecretReference{Name: s.Name + copiesSuffix, Key: entry}
	}
	return s.clients[i]
}

// clientsHash has the service's name in it, so that two services do not show that they share a client.
func (s *service) clientsHash() string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q %q", s.Name, s.immutable.versions)))
}

func (s *service) copiesSecret() *corev1.Secret {
	return &corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{Name: s.Name + copiesSuffix, Namespace: s.Namespace},
		Data:       s.immutable.copies,
	}
}
