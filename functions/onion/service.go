package onion

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
	"github.com/precast-krm/precast/internal/suggest"
)

var annotationsPath = field.NewPath("metadata", "annotations")

// service is an OnionService, checked, with what it names looked up.
type service struct {
	v1alpha2.OnionService

	parent *krm.Object
	report *krm.Report

	routes  []route
	key     v1alpha2.SecretReference
	clients []v1alpha2.SecretReference
	// address is empty unless it is pinned.
	address onionkey.Address
	master  onionkey.Address
	// extraOptions are the options that extraConfig sets.
	extraOptions []option
}

// readService returns nil if it has reported an error.
func readService(parent *krm.Object, in *input, report *krm.Report) *service {
	if refuseV1alpha1(parent, report) || !report.RequireVersion(v1alpha2.GroupVersion) {
		return nil
	}
	s := &service{parent: parent, report: report}
	report.Decode(&s.OnionService)
	s.checkName()
	s.checkAnnotationNames()
	s.checkVersion()
	s.readRules(in)
	s.readIdentity(in)
	s.readClients(in)
	s.checkRenaming(in)
	s.readMaster()
	s.readExtraConfig()
	s.checkTemplate()
	if report.Failed() {
		return nil
	}
	return s
}

// checkAnnotationNames keeps a slip of the finger from turning a safeguard off.
func (s *service) checkAnnotationNames() {
	const slip = 2
	for name := range s.Annotations {
		for _, meant := range []string{api.OnionAddressAnnotation, api.PrivateAnnotation} {
			if name != meant && suggest.Distance(name, meant) <= slip {
				s.report.Errorf(annotationsPath.Key(name), "unknown annotation; did you mean %s?", meant)
			}
		}
	}
}

func (s *service) checkVersion() {
	switch path := specPath.Child("version"); s.Spec.Version {
	case 0, 3:
	case 2:
		s.report.Errorf(path, "tor dropped version 2 in release 0.4.6; remove the field, and use a version 3 key")
	default:
		s.report.Errorf(path, "tor has no version %d; use 3, or remove the field", s.Spec.Version)
	}
}

func (s *service) readMaster() {
	if s.Spec.MasterOnionAddress == "" {
		return
	}
	var err error
	path := specPath.Child("masterOnionAddress")
	if s.master, err = onionkey.ParseAddress(s.Spec.MasterOnionAddress); err != nil {
		s.report.Errorf(path, "the address %v; copy the Onionbalance front end's address", err)
	} else if s.master == s.address {
		s.report.Errorf(path, "this is the service's own address; give the Onionbalance front end's, which has a key of its own")
	}
}
