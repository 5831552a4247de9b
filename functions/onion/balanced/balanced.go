// Package balanced expands an OnionBalancedService into an Onionbalance front and its backends.
package balanced

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/functions/onion/internal/torpod"
	"github.com/precast-krm/precast/functions/onion/service"
	"github.com/precast-krm/precast/internal/krm"
)

var (
	specPath        = field.NewPath("spec")
	annotationsPath = field.NewPath("metadata", "annotations")
	backendSpecPath = specPath.Child("template", "spec")
)

const noProofOfWork = "has no effect, since Onionbalance does not publish the puzzle; remove it"

var refusedInBackends = []torpod.Refusal{
	{Option: "HiddenServicePoWDefensesEnabled", Reason: noProofOfWork},
	{Option: "HiddenServicePoWQueueRate", Reason: noProofOfWork},
	{Option: "HiddenServicePoWQueueBurst", Reason: noProofOfWork},
	{Option: "HiddenServiceOnionbalanceInstance", Reason: "is already set, and tor refuses a second one; remove it"},
}

// References lists the fields of an OnionBalancedService that name other objects.
func References() []krm.Reference {
	all := torpod.References("spec/balancerTemplate/spec/", "spec/privateKeySecret/name", "spec/backendKeySecrets/name")
	for _, reference := range service.References() {
		reference.Path = "spec/template/" + reference.Path
		all = append(all, reference)
	}
	return all
}

// Service is an OnionBalancedService, checked, with what it names looked up.
type Service struct {
	v1alpha2.OnionBalancedService
	torpod.Reader
	// Front has the address that clients use.
	Front *service.Identity

	backends []backend
	routes   service.Routes
	pod      *torpod.Pod
}

// Read returns a service even after most errors, so that its backends are checked in the same run.
func Read(r torpod.Reader) *Service {
	if !r.Report.RequireVersion(v1alpha2.GroupVersion) {
		return nil
	}
	b := &Service{Reader: r}
	r.Report.Decode(&b.OnionBalancedService)
	r.CheckName(api.BackendName("", api.MaxBackends) + api.OnionMetricsSuffix)
	service.CheckVersion(r.Report, b.Spec.Version)
	b.readFront()
	b.refusePrivacy()
	b.checkBackendTemplate()
	b.readBackends()
	b.pod = b.describePod()
	b.pod.Check(r.Report)
	return b
}

// Family returns the service with its front, and an OnionService for each backend.
func (b *Service) Family() krm.Family {
	family := krm.Family{Parent: b.Parent, Children: b.pod.Children(b.Config), FieldInParent: fieldOfBackend}
	for _, backend := range b.backends {
		family.Children = append(family.Children, backend.OnionService)
	}
	return family
}

func (b *Service) readFront() {
	b.Front = service.ReadIdentity(b.Reader, b.Spec.PrivateKeySecret)
	if b.Front.Unpinned {
		b.Report.Errorf(nil, "the backends need the service's address, but nothing pins it; if the Secret %s exists, "+
			"set the annotation %s to its address; for a new service, run `%s --backends %d`",
			b.Front.Key.Name, api.OnionAddressAnnotation, service.Keygen(b.Parent.ID), b.Spec.Backends)
	}
}

// refusePrivacy reports every way of asking for client authorization.
func (b *Service) refusePrivacy() {
	const problem = "Onionbalance has no client authorization, so a balanced service is always public; " +
		"use an OnionService, or remove this to publish it"
	if service.ReadPrivacy(b.Reader) == "true" {
		b.Report.Errorf(service.PrivatePath, problem)
	}
	path := backendSpecPath.Child("authorizedClients")
	if b.Parent.Has(path) {
		b.Report.Errorf(path, problem)
	}
}

// checkBackendTemplate reports what an OnionService may have, but a backend may not.
func (b *Service) checkBackendTemplate() {
	spec := &b.Spec.Template.Spec
	if spec.PrivateKeySecret != (v1alpha2.SecretReference{}) {
		b.Report.Errorf(backendSpecPath.Child("privateKeySecret"), "backends with one key would be one backend; "+
			"remove the field, or name a key for each in spec.backendKeySecrets")
	}
	if spec.MasterOnionAddress != "" {
		b.Report.Errorf(backendSpecPath.Child("masterOnionAddress"),
			"the backends answer for this service's own address; remove the field")
	}
	torpod.CheckOptions(b.Report, backendSpecPath.Child("extraConfig"), spec.ExtraConfig, refusedInBackends...)
}
