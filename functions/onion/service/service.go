// Package service expands an OnionService into a tor daemon that either serves
// under the pinned address, to the listed clients, or does not start.
package service

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/functions/onion/internal/torpod"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
	"github.com/precast-krm/precast/internal/yamltree"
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

// Service is an OnionService, checked, with what it names looked up.
type Service struct {
	v1alpha2.OnionService
	torpod.Reader
	Identity *Identity

	routes Routes
	// standIns are the Services through which tor reaches headless backends.
	standIns []krm.Child
	clients  []v1alpha2.SecretReference
	master   onionkey.Address
	pod      *torpod.Pod
}

// Read returns nil if it has reported an error.
func Read(r torpod.Reader) *Service {
	if refuseV1alpha1(r.Parent, r.Report) || !r.Report.RequireVersion(v1alpha2.GroupVersion) {
		return nil
	}
	s := &Service{Reader: r}
	r.Report.Decode(&s.OnionService)
	r.CheckName(api.OnionMetricsSuffix)
	CheckVersion(r.Report, s.Spec.Version)
	s.routes = ReadRoutes(r, s.Spec.Rules)
	s.addStandIns()
	s.readIdentity()
	s.readClients()
	s.readMaster()
	torpod.CheckOptions(r.Report, extraConfigPath, s.Spec.ExtraConfig, refusedOptions...)
	s.pod = s.describePod()
	s.applyOverlap()
	s.pod.Check(r.Report)
	if r.Report.Failed() {
		return nil
	}
	return s
}

// Family returns the service with its children.
func (s *Service) Family() krm.Family {
	return krm.Family{Parent: s.Parent, Children: append(s.pod.Children(s.Config), s.standIns...)}
}

// isBackend reports whether an OnionBalancedService yields this service in this run.
func (s *Service) isBackend() bool {
	return s.Parent.Parent != nil && s.Parent.Parent.ID.Kind == v1alpha2.BalancedKind
}

func (s *Service) readIdentity() {
	s.Identity = ReadIdentity(s.Reader, s.Spec.PrivateKeySecret)
	if s.Identity.Unpinned && !s.isBackend() { // the balanced service reports that
		s.Report.Warnf(nil, "the address is not pinned, so tor will serve under whatever key the Secret %s holds; "+
			"if the key exists, set the annotation %s to its address; for a new service, run `%s`",
			s.Identity.Key.Name, api.OnionAddressAnnotation, Keygen(s.Parent.ID))
	}
}

// CheckVersion checks the field spec.version.
func CheckVersion(report *krm.Report, version int32) {
	path := specPath.Child("version")
	switch version {
	case 0, 3:
	case 2:
		report.Errorf(path, "tor dropped version 2 in release 0.4.6; remove the field, and use a version 3 key")
	default:
		report.Errorf(path, "tor has no version %d; use 3, or remove the field", version)
	}
}

func (s *Service) readMaster() {
	if s.Spec.MasterOnionAddress == "" {
		return
	}
	var err error
	path := specPath.Child("masterOnionAddress")
	if s.master, err = onionkey.ParseAddress(s.Spec.MasterOnionAddress); err != nil {
		s.Report.Errorf(path, "the address %v; copy the Onionbalance front end's address", err)
	} else if s.master == s.Identity.Address && !s.isBackend() { // Claims reports that
		s.Report.Errorf(path, "this is the service's own address; give the Onionbalance front end's, "+
			"which has a key of its own")
	}
}

// refuseV1alpha1 reports whether parent has that version. The error shows its ports in the present form.
func refuseV1alpha1(parent *krm.Object, report *krm.Report) bool {
	if parent.APIVersion != v1alpha2.GroupVersion.Group+"/v1alpha1" {
		return false
	}
	var ports []struct {
		Public int32 `json:"publicPort"`
		Target int32 `json:"targetPort"`
	}
	if list := yamltree.Get(parent.Tree(), "spec", "ports"); list != nil {
		yamltree.Decode(list, &ports)
	}
	const rule = "{port: {number: %d}, backend: {service: {name: SERVICE, port: {number: %d}}}}"
	var rules []string
	for _, port := range ports {
		rules = append(rules, fmt.Sprintf(rule, port.Public, cmp.Or(port.Target, port.Public)))
	}
	report.Errorf(field.NewPath("apiVersion"),
		"v1alpha1 is not supported; use %s, move spec.selector into a Service, and replace spec.ports with rules: [%s]",
		v1alpha2.GroupVersion, cmp.Or(strings.Join(rules, ", "), fmt.Sprintf(rule, 80, 80)))
	return true
}
