// Package tor expands a Tor into a daemon that serves no onion: a proxy for other pods, or a relay.
package tor

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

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
	// included has the text of each further torrc file that is in the input.
	included []string
	pod      *torpod.Pod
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
	p.checkServer()
	p.checkOptions()
	p.noteOpenProxy()
	p.readPasswords()
	p.readIncludes()
	p.pod = p.describePod()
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

func (p *Tor) checkServer() {
	server := p.listeners.Get(serverPort)
	if server == nil {
		return
	}
	opensPort := regexp.MustCompile(fmt.Sprintf(`(?im)^\s*\+?ORPort\s+(\S*:)?%d\b`, server.Port))
	switch {
	case !torpod.Sets(p.Spec.Config, "ORPort"):
		p.Report.Errorf(server.Path, "this never made a relay under tor-controller, only a port on which nothing "+
			"listens; remove it, or set `ORPort %d` in spec.config", server.Port)
	case !opensPort.MatchString(p.Spec.Config):
		p.Report.Warnf(server.Path.Child("port"), "the Service gets port %d, but no ORPort in spec.config has that "+
			"number; make them the same", server.Port)
	}
}

func (p *Tor) checkOptions() {
	torpod.CheckOptions(p.Report, torConfigPath, p.Spec.Config, torpod.RefusedInClient...)
	for i, arg := range p.Spec.ExtraArgs {
		path := specPath.Child("extraArgs").Index(i)
		switch name, isOption := strings.CutPrefix(arg, "--"); {
		case arg == "-f" || arg == "--torrc-file" || arg == "--defaults-torrc":
			p.Report.Errorf(path, "tor takes this flag once, and precast gives it; name the file in spec.configMapKeyRef")
		case isOption:
			torpod.CheckOptions(p.Report, path, name, torpod.RefusedInClient...)
		}
	}
	if torpod.Sets(p.Spec.Config, "HiddenServiceDir") {
		p.Report.Notef(torConfigPath, "nothing guards this onion address, and unless its folder is on a volume of "+
			"yours, each pod makes a new one; an OnionService keeps its address")
	}
}

func (p *Tor) noteOpenProxy() {
	i := slices.IndexFunc(p.listeners, listener.IsOpenProxy)
	if i >= 0 && !torpod.Sets(p.Spec.Config, "SocksPolicy") {
		p.Report.Notef(p.listeners[i].Path, "every pod in the cluster may use this proxy to reach any host; "+
			`limit it with a NetworkPolicy or with policy, or set policy: ["accept *"] to say that this is meant`)
	}
}
