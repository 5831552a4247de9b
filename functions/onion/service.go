package onion

import (
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/functions/onion/internal/torpod"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
)

var annotationsPath = field.NewPath("metadata", "annotations")

// service is an OnionService, checked, with what it names looked up.
type service struct {
	v1alpha2.OnionService
	reader

	routes   []route
	backends []backend // each once
	key      v1alpha2.SecretReference
	clients  []v1alpha2.SecretReference
	// address is empty unless it is pinned.
	address   onionkey.Address
	master    onionkey.Address
	immutable immutableClients
	pod       *torpod.Pod
}

// readService returns nil if it has reported an error.
func readService(parent *krm.Object, in *input, report *krm.Report) *service {
	if refuseV1alpha1(parent, report) || !report.RequireVersion(v1alpha2.GroupVersion) {
		return nil
	}
	s := &service{reader: reader{parent, report}}
	report.Decode(&s.OnionService)
	checkName(report, s.Name, api.OnionMetricsSuffix)
	s.checkVersion()
	s.readRules(in)
	s.readIdentity(in)
	s.readClients(in)
	s.checkRenaming(in)
	s.readMaster()
	torpod.CheckOptions(report, extraConfigPath, s.Spec.ExtraConfig, refusedOptions...)
	s.pod = s.describePod()
	s.applyOverlap()
	s.pod.Check(report)
	if report.Failed() {
		return nil
	}
	s.adviseToMarkPrivate()
	return s
}

// checkName checks that a parent's name and a suffix, its children's longest, can name a Service.
func checkName(report *krm.Report, name, suffix string) {
	switch path, limit := field.NewPath("metadata", "name"), validation.DNS1035LabelMaxLength-len(suffix); {
	case len(name) > limit:
		report.Errorf(path, "the name has %d characters, too many for the Service <name>%s; use at most %d",
			len(name), suffix, limit)
	case len(validation.IsDNS1035Label(name)) > 0:
		report.Errorf(path,
			`the name cannot start a Service's; use lower-case letters, digits and "-", beginning with a letter`)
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
		s.report.Errorf(path, "this is the service's own address; give the Onionbalance front end's, "+
			"which has a key of its own")
	}
}
