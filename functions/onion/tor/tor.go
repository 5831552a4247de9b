// Package tor expands a Tor into a daemon that serves no onion: a proxy for other pods, or a relay.
package tor

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/functions/onion/internal/torpod"
	"github.com/precast-krm/precast/internal/krm"
)

var (
	specPath      = field.NewPath("spec")
	torConfigPath = specPath.Child("config")
)

// References lists the fields of a Tor that name other objects.
func References() []krm.Reference {
	return append(torpod.References("spec/template/spec/", "spec/control/secretRef/name"),
		krm.Reference{Path: "spec/configMapKeyRef/name", Kind: "ConfigMap"})
}

// Tor is the resource, checked, with what it names looked up.
type Tor struct {
	v1alpha2.Tor
	torpod.Reader

	listeners listeners
	passwords []password
	// included has the options of the further torrc files that are in the input, and arguments those of extraArgs.
	included, arguments []torpod.Option
	pod                 *torpod.Pod
}

// Read returns nil if it has reported an error.
func Read(r torpod.Reader) *Tor {
	report := r.Report
	if !report.RequireVersion(v1alpha2.GroupVersion) {
		return nil
	}
	p := &Tor{Reader: r}
	report.Decode(&p.Tor)
	p.listeners = readListeners(report, &p.Spec)
	p.checkNameAndMetrics()
	if replicas := p.Spec.Replicas; replicas != nil && *replicas < 0 {
		report.Errorf(specPath.Child("replicas"), "the number of pods cannot be negative; use 0 or more")
	}
	p.readPasswords()
	p.pod = p.describePod()
	p.readOptions()
	p.addOptions()
	p.checkServer()
	p.noteOpenProxy()
	p.pod.Check(report)
	if report.Failed() {
		return nil
	}
	return p
}

// Family returns the Tor with its children.
func (p *Tor) Family() krm.Family {
	return krm.Family{Parent: p.Parent, Children: p.pod.Children(p.Config)}
}

func (p *Tor) checkNameAndMetrics() {
	if p.listeners.Get(metricsPort) != nil {
		p.CheckName(api.OnionMetricsSuffix)
		return
	}
	p.CheckName(api.OnionServiceSuffix)
	if p.Spec.ServiceMonitor {
		p.Report.Errorf(specPath.Child("serviceMonitor"), "there are no metrics to monitor; set spec.metrics.enable")
	}
}

func (p *Tor) noteOpenProxy() {
	i := slices.IndexFunc(p.listeners, listener.IsOpenProxy)
	if i >= 0 && !torpod.Sets(p.options(), "SocksPolicy") {
		p.Report.Notef(p.listeners[i].Path, "every pod in the cluster may use this proxy to reach any host; "+
			`limit it with a NetworkPolicy or with policy, or set policy: ["accept *"] to say that this is meant`)
	}
}
