package service

import (
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/functions/onion/internal/torpod"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
)

var (
	clientsPath = specPath.Child("authorizedClients")
	// PrivatePath is the annotation by which a parent says whether it is private.
	PrivatePath = annotationsPath.Key(api.PrivateAnnotation)
)

// ReadPrivacy returns that annotation's value, and reports one that is neither "true" nor "false".
func ReadPrivacy(r torpod.Reader) string {
	value, present := r.Parent.Annotations[api.PrivateAnnotation]
	if present && value != "true" && value != "false" {
		r.Report.Errorf(PrivatePath, `unknown value %q; use "true" or "false"`, value)
	}
	return value
}

func (s *Service) readClients() {
	for i, client := range s.Spec.AuthorizedClients {
		s.clients = append(s.clients, s.readClient(client, clientsPath.Index(i)))
	}
	if len(s.clients) > 0 {
		s.checkPrivate()
		s.checkClientCount()
	} else {
		s.checkPublic()
	}
}

func (s *Service) checkPrivate() {
	stated := ReadPrivacy(s.Reader)
	switch {
	case stated == "false":
		s.Report.Errorf(PrivatePath, `"false" would let the service go public if its clients were lost; `+
			`remove it, or remove spec.authorizedClients`)
	case stated == "" && !s.identity.Annotated && !s.Report.Failed():
		s.Report.Notef(clientsPath, `an edit that loses this list would make the service public; `+
			`set the annotation %s: "true" to make that an error`, api.PrivateAnnotation)
	}
}

// checkClientCount keeps the descriptor within the 50,000 bytes above which tor publishes none, though
// it looks ready. Clients take room in groups of 16, and an introduction point a little less than a group.
func (s *Service) checkClientCount() {
	const groupsInDescriptor, clientsInGroup = 26, 16
	points := 3
	for _, o := range s.options {
		if o.Abbreviates("HiddenServiceNumIntroductionPoints") {
			points, _ = strconv.Atoi(strings.Join(o.Words(), ""))
		}
	}
	limit := (groupsInDescriptor - points) * clientsInGroup
	if len(s.clients) > limit {
		s.Report.Errorf(clientsPath, "there are %d clients, but beside %d introduction points a descriptor holds %d, "+
			"so tor would publish none; share the clients among several services", len(s.clients), points, limit)
	}
}

// checkPublic keeps a service whose clients were lost from serving everyone.
func (s *Service) checkPublic() {
	stated, written := ReadPrivacy(s.Reader), s.Parent.Written
	hadClients := written != nil && written.Sets(clientsPath)
	switch {
	case stated == "true":
		s.Report.Errorf(clientsPath,
			"there is no client, so tor would serve everyone, but %s is set; list a client, or delete the service",
			api.PrivateAnnotation)
	case s.Parent.Has(clientsPath):
		s.Report.Errorf(clientsPath, krm.NoClientsMessage)
	case stated == "" && (s.identity.Annotated || hadClients):
		s.Report.Errorf(clientsPath, "there is no client, so tor would serve everyone; list one or, "+
			`if the service is public, add this annotation: %s: "false"`, api.PrivateAnnotation)
	}
}

// readClient returns the reference under its Secret's final name.
func (s *Service) readClient(client v1alpha2.SecretReference, path *field.Path) v1alpha2.SecretReference {
	if client.Key == onionkey.ClientPrivateEntry {
		s.Report.Errorf(path.Child("key"),
			"a client's private key must not reach the service; name the entry with its public key")
		return client
	}
	if !s.CheckSecretReference(client, path) {
		return client
	}
	found := s.ResolveSecret(client.Name, path)
	if found == nil {
		s.Report.Warnf(path.Child("name"), "Secret %s is not in the input; tor will serve no client until it is in "+
			"the cluster", client.Name)
		return client
	}
	s.RequireEntry(found, path, client.ClientEntries()...)
	s.CheckCredential(found, path, checkClientKey, client.ClientEntries()...)
	return v1alpha2.SecretReference{Name: found.ID.Name, Key: client.Key}
}

func checkClientKey(text []byte) error {
	if err := onionkey.CheckClient(text); err != nil {
		return fmt.Errorf("%w; it must hold the client's public key", err)
	}
	return nil
}

// clientSources names each entry to mount, so that no client's private key comes along.
func (s *Service) clientSources() (sources []corev1.VolumeProjection) {
	for i, client := range s.clients {
		var items []corev1.KeyToPath
		for _, entry := range client.ClientEntries() {
			items = append(items, corev1.KeyToPath{Key: entry, Path: fmt.Sprintf("%d.%.200s", i, entry)})
		}
		sources = append(sources, torpod.Revocable(client.Name, items...))
	}
	return sources
}
