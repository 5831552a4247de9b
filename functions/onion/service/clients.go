package service

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/functions/onion/internal/torpod"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
)

var clientsPath = specPath.Child("authorizedClients")

func (s *Service) readClients() {
	private := IsPrivate(s.Reader)
	switch {
	case len(s.Spec.AuthorizedClients) > 0:
	case private:
		s.Report.Errorf(clientsPath,
			"there is no client, so tor would serve everyone, but %s is set; list a client, or delete the service",
			api.PrivateAnnotation)
	case s.Parent.Has(clientsPath), hasBlankList(s.Parent.Written):
		s.Report.Errorf(clientsPath, "the list is empty, which to tor means everyone; "+
			"list a client, or remove the field to publish the service")
	default:
		if patch := s.Parent.BlankedBy(clientsPath); patch != nil {
			s.Report.Errorf(clientsPath, "a patch that may apply here%s leaves the list blank, which to tor means "+
				"everyone; list a client there, or write null to publish the service", patch.SeeLocation())
		} else if i := slices.IndexFunc(s.Parent.Untraced, hasBlankList); i >= 0 {
			s.Report.Errorf(clientsPath, "this may have been written as %s%s, whose list is empty, which to tor means "+
				"everyone; list a client there, or remove the field", s.Parent.Untraced[i].ID, s.Parent.Untraced[i].SeeLocation())
		}
	}
	for i, client := range s.Spec.AuthorizedClients {
		s.clients = append(s.clients, s.readClient(client, clientsPath.Index(i)))
	}
	checkRenaming(s.Reader, s.clients, clientsPath)
}

// hasBlankList is for the user's own text, since any strategic-merge patch makes
// kustomize drop an "authorizedClients:" whose last item is gone.
func hasBlankList(written *krm.Object) bool {
	return written != nil && written.Has(clientsPath) && !written.Sets(clientsPath)
}

// IsPrivate reports whether the parent says that it must never be public.
func IsPrivate(s torpod.Reader) bool {
	value, present := s.Parent.Annotations[api.PrivateAnnotation]
	if present && value != "true" && value != "false" {
		s.Report.Errorf(annotationsPath.Key(api.PrivateAnnotation), `unknown value %q; use "true" or "false"`, value)
	}
	return value == "true"
}

func (s *Service) adviseToMarkPrivate() {
	if _, stated := s.Annotations[api.PrivateAnnotation]; len(s.clients) > 0 && !stated {
		s.Report.Notef(clientsPath, `an edit or a patch that loses this list would make the service public; `+
			`set the annotation %s: "true" to make that an error`, api.PrivateAnnotation)
	}
}

// readClient returns the reference under its Secret's final name. A Secret that
// is not in the input is left to the start script.
func (s *Service) readClient(client v1alpha2.SecretReference, path *field.Path) v1alpha2.SecretReference {
	if client.Key == onionkey.ClientPrivateEntry {
		s.Report.Errorf(path.Child("key"),
			"a client's private key must not reach the service; name the entry with its public key")
		return client
	}
	if !s.CheckSecretReference(client, path) {
		return client
	}
	found := s.ResolveSecret(client.Name)
	if found == nil {
		return client
	}
	key := s.FirstEntry(found, clientEntries(client), path)
	// Skip the check if a parameter could override this entry.
	if key.Known && !found.Open {
		if err := onionkey.CheckClient([]byte(key.Text.Reveal())); err != nil {
			s.Report.Errorf(path, "the entry %s of %s%s %v; it must hold the client's public key",
				key.Key, found.ID, found.SeeLocation(), err)
		}
	}
	s.CheckRevocable(found, path)
	return v1alpha2.SecretReference{Name: found.ID.Name, Key: client.Key}
}

// clientEntries returns the entries that may hold a client's public key, the preferred one first.
func clientEntries(client v1alpha2.SecretReference) []string {
	if client.Key != "" {
		return []string{client.Key}
	}
	return []string{onionkey.ClientLineEntry, onionkey.ClientPublicEntry}
}
