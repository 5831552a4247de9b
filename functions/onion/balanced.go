package onion

import (
	"slices"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/functions/onion/internal/torpod"
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
)

var backendSpecPath = specPath.Child("template", "spec")

const noProofOfWork = "has no effect, since Onionbalance does not publish the puzzle; remove it"

var refusedInBackends = []torpod.Refusal{
	{Option: "HiddenServicePoWDefensesEnabled", Reason: noProofOfWork},
	{Option: "HiddenServicePoWQueueRate", Reason: noProofOfWork},
	{Option: "HiddenServicePoWQueueBurst", Reason: noProofOfWork},
	{Option: "HiddenServiceOnionbalanceInstance", Reason: "is already set, and tor refuses a second one; remove it"},
}

// balanced is an OnionBalancedService, checked, with what it names looked up.
type balanced struct {
	v1alpha2.OnionBalancedService
	reader

	// front holds only the key and address, which are read as an OnionService's are.
	front    *service
	backends []*service
	pod      *torpod.Pod
}

func expandBalanced(cfg *config.Config, run *krm.Run, parents []*krm.Object) []krm.Family {
	in := newInput(run, cfg)
	all := parallel.Map(parents, func(parent *krm.Object) *balanced {
		return readBalanced(parent, in, cfg, run.Findings)
	})
	var fronts []*service
	var families []krm.Family
	for _, b := range all {
		if b == nil {
			continue
		}
		family := b.family(cfg)
		if run.Mode == krm.Describe {
			family.Facts = b.facts(in)
		}
		fronts, families = append(fronts, b.front), append(families, family)
	}
	warnOfSharedAddresses(fronts)
	return families
}

// readBalanced returns nil if it has reported an error.
func readBalanced(parent *krm.Object, in *input, cfg *config.Config, findings *krm.Findings) *balanced {
	report := findings.On(parent)
	if !report.RequireVersion(v1alpha2.GroupVersion) {
		return nil
	}
	b := &balanced{reader: reader{parent, report}}
	report.Decode(&b.OnionBalancedService)
	checkName(report, b.Name, api.BackendName("", api.MaxBackends)+api.OnionMetricsSuffix)
	b.readFront(in)
	b.refusePrivacy()
	b.checkBackendTemplate()
	complete := b.readBackends(in, findings)
	b.pod = b.describePod(cfg)
	b.pod.Check(report)
	if report.Failed() || !complete {
		return nil
	}
	return b
}

func (b *balanced) readFront(in *input) {
	b.front = &service{reader: b.reader}
	b.front.ObjectMeta = b.ObjectMeta
	b.front.Spec = v1alpha2.OnionServiceSpec{PrivateKeySecret: b.Spec.PrivateKeySecret, Version: b.Spec.Version}
	b.front.checkVersion()
	b.front.readIdentity(in)
	b.front.checkRenaming(in)
}

// refusePrivacy reports every way of asking for client authorization. A list that
// a patch has emptied counts too, or the service would go public in silence.
func (b *balanced) refusePrivacy() {
	const problem = "Onionbalance has no client authorization, so a balanced service is always public; " +
		"use an OnionService, or remove this to publish it"
	if b.front.isPrivate() {
		b.report.Errorf(annotationsPath.Key(api.PrivateAnnotation), problem)
	}
	path := backendSpecPath.Child("authorizedClients")
	wasBlank := func(written *krm.Object) bool { return written != nil && written.Has(path) && !written.Sets(path) }
	if b.parent.Has(path) || wasBlank(b.parent.Written) || slices.ContainsFunc(b.parent.Untraced, wasBlank) ||
		b.parent.BlankedBy(path) != nil {
		b.report.Errorf(path, problem)
	}
}

// checkBackendTemplate reports what an OnionService may have, but a backend may not.
func (b *balanced) checkBackendTemplate() {
	spec := &b.Spec.Template.Spec
	if spec.PrivateKeySecret != (v1alpha2.SecretReference{}) {
		b.report.Errorf(backendSpecPath.Child("privateKeySecret"), "backends with one key would be one backend; "+
			"remove the field, or name a key for each in spec.backendKeySecrets")
	}
	if spec.MasterOnionAddress != "" {
		b.report.Errorf(backendSpecPath.Child("masterOnionAddress"),
			"the backends answer for this service's own address; remove the field")
	}
	torpod.CheckOptions(b.report, backendSpecPath.Child("extraConfig"), spec.ExtraConfig, refusedInBackends...)
}

func (b *balanced) family(cfg *config.Config) krm.Family {
	family := krm.Family{Parent: b.parent, Children: b.pod.Children(cfg), LocalConfig: !cfg.WriterEnabled()}
	for _, backend := range b.backends {
		family.Children = append(family.Children, b.backendChild(backend))
	}
	family.FieldInParent = fieldOfBackend
	return family
}
