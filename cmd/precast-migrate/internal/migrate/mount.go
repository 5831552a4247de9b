package migrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
)

// The volumes of precast's tor pods.
const (
	keyVolume       = "tor-key"
	clientsVolume   = "tor-clients"
	passwordsVolume = "tor-passwords"
)

const (
	configSuffix = "-tor-config"
	// tor-controller copies a service's client keys into a Secret of this type, once, and never updates it.
	admittedType = "tor.k8s.torproject.org/authorized-clients-v3"
	clientPrefix = "descriptor:x25519:"
)

// mount is a Secret or a ConfigMap that a pod reads.
type mount struct {
	id       krm.ID
	entries  []string
	volume   string
	optional bool
}

func mountsOf(deployment *object, k kind, field string) (mounts []mount) {
	for _, volume := range deployment.items("spec", "template", "spec", "volumes") {
		for _, source := range append(volume.items("projected", "sources"), volume) {
			source = source.part(field)
			if name := cmp.Or(source.text("name"), source.text("secretName")); name != "" {
				id := k.id(deployment.GetNamespace(), name)
				mounts = append(mounts, mount{id, source.textsAt("key"), volume.text("name"), source.field("optional") == true})
			}
		}
	}
	return mounts
}

func mountedSecrets(deployment *object, volume string) []mount {
	return slices.DeleteFunc(mountsOf(deployment, secretKind, "secret"), func(m mount) bool { return m.volume != volume })
}

// listedClients returns the clients in a parent's spec.
func listedClients(parent *object) (clients []mount) {
	for _, item := range parent.items("spec", "authorizedClients") {
		id := secretKind.id(parent.GetNamespace(), item.text("name"))
		clients = append(clients, mount{id: id, entries: decode[v1alpha2.SecretReference](item).ClientEntries()})
	}
	return clients
}

// find returns the first of the entries that a Secret has. That is where a client's key is.
func (m mount) find(v view) (entry string, value []byte) {
	for _, entry := range m.entries {
		if value := v.get(m.id).entry(entry); value != nil {
			return entry, value
		}
	}
	return "", nil
}

func (f *family) admittedID() krm.ID { return secretKind.id(f.id.Namespace, f.id.Name+"-tor-auth") }

// admitted returns tor-controller's copy of the client keys, or nil.
func (s *survey) admitted(f *family) *object {
	if secret := s.live[f.admittedID()]; f.kind == onionKind && secret.text("type") == admittedType {
		return secret
	}
	return nil
}

// checkMounts requires what the new pod cannot start without. The render has checked what is in the manifests.
func (s *survey) checkMounts(f *family) {
	deployment := f.renderedDeployment()
	// Clients and passwords are optional to the kubelet. It is the start script that insists on them.
	listed := cmp.Or(s.rendered[f.id], f.parent).items("spec", "control", "secretRef")
	secrets, configMaps := mountsOf(deployment, secretKind, "secret"), mountsOf(deployment, configMapKind, "configMap")
	for _, m := range append(secrets, configMaps...) {
		if m.volume == passwordsVolume {
			m.optional = len(listed) > 0 && listed[0].field("optional") == true
			listed = listed[min(1, len(listed)):]
		}
		live := s.live[m.id]
		_, key := m.find(view{s.live})
		lacking := missingFrom(append(live.keys("data"), live.keys("binaryData")...), m.entries)
		switch {
		case m.id == f.admittedID():
			s.block("ClientMissing", f.id, "it lists "+m.id.String()+", which cleanup and rollback delete",
				"Copy the client's key into a Secret of your own, and list that")
		case s.isInManifests(m.id):
		case m.volume == clientsVolume && onionkey.CheckClient(key) != nil:
			s.block("ClientMissing", f.id, fmt.Sprintf("the new pod needs a client's public key in the entry %s of %s",
				strings.Join(m.entries, " or "), m.id), "Make or correct the Secret, or take out that client")
		case !m.optional && (live == nil || len(lacking) > 0):
			s.block("MountMissing", f.id, fmt.Sprintf("the new pod needs %s, with the entries [%s]", m.id, join(m.entries)),
				"Make it, or correct the name in the manifests")
		}
	}
}

// isInManifests also counts a Secret that is there as a SealedSecret.
func (s *survey) isInManifests(id krm.ID) bool {
	return s.rendered[id] != nil || id.Kind == secretKind.Kind && s.rendered[sealedKind.id(id.Namespace, id.Name)] != nil
}
