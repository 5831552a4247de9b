// Package service expands an OnionService into a tor daemon that either serves
// under the pinned address, to the listed clients, or does not start.
package service

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/functions/onion/internal/torpod"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
)

var (
	specPath        = field.NewPath("spec")
	annotationsPath = field.NewPath("metadata", "annotations")
)

// References lists the fields of an OnionService that name other objects.
func References() []krm.Reference {
	return append(torpod.References("spec/template/spec/", "spec/privateKeySecret/name", "spec/authorizedClients/name"),
		krm.Reference{Path: "spec/rules/backend/service/name", Kind: "Service"})
}

// Service is an OnionService, with what it names looked up.
type Service struct {
	v1alpha2.OnionService
	torpod.Reader

	identity *Identity
	routes   Routes
	clients  []v1alpha2.SecretReference
	master   onionkey.Address
}

// Expand checks an OnionService, and returns its family.
func Expand(r torpod.Reader) torpod.Family {
	s := &Service{Reader: r}
	r.Report.Decode(&s.OnionService)
	r.CheckName(api.OnionMetricsSuffix)
	s.routes = ReadRoutes(r, s.Spec.Rules)
	standIns := s.addStandIns()
	s.identity = ReadIdentity(r, s.Spec.PrivateKeySecret, s.Spec.Version)
	if s.identity.Unpinned && !s.isBackend() { // the balanced service reports that
		s.Report.Warnf(nil, "the address is not pinned, so tor will serve under whatever key the Secret %s holds; "+
			"if the key exists, set the annotation %s to its address; for a new service, run `%s`",
			s.identity.Key.Name, api.OnionAddressAnnotation, Keygen(s.Parent.ID))
	}
	s.readClients()
	s.readMaster()
	torpod.CheckOptions(r.Report, extraConfigPath, s.Spec.ExtraConfig, refusedOptions...)
	pod := s.describePod()
	s.applyOverlap(pod)

	family := r.Family(pod, s.Facts)
	family.Key, family.Address = s.identity.Key, s.identity.Address
	family.Children = append(family.Children, standIns...)
	return family
}

// isBackend reports whether an OnionBalancedService yields this service in this run.
func (s *Service) isBackend() bool {
	return s.Parent.Parent != nil && s.Parent.Parent.ID.Kind == v1alpha2.BalancedKind
}

func (s *Service) readMaster() {
	if s.Spec.MasterOnionAddress == "" {
		return
	}
	path := specPath.Child("masterOnionAddress")
	master, err := onionkey.ParseAddress(s.Spec.MasterOnionAddress)
	s.master = master
	if err != nil {
		s.Report.Errorf(path, "the address %v; copy the Onionbalance front end's address", err)
	} else if s.master == s.identity.Address && !s.isBackend() { // a backend hears that it has the front's key
		s.Report.Errorf(path, "this is the service's own address; give the Onionbalance front end's, "+
			"which has a key of its own")
	}
}
