package onion

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/functions/onion/internal/listener"
	"github.com/precast-krm/precast/functions/onion/internal/torpod"
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
)

var (
	torConfigPath = specPath.Child("config")
	refusedInTor  = []torpod.Refusal{{
		Option: "HashedControlPassword",
		Reason: "would let anyone who reads the manifests test guesses; name the password in spec.control.secretRef",
	}}
)

// proxy is a Tor, checked, with what it names looked up.
type proxy struct {
	v1alpha2.Tor
	reader

	listeners listener.Set
	passwords []password
	// included has the text of each further torrc file that is in the input.
	included []string
	pod      *torpod.Pod
}

func expandTors(cfg *config.Config, run *krm.Run, parents []*krm.Object) []krm.Family {
	in := newInput(run, cfg)
	proxies := parallel.Map(parents, func(parent *krm.Object) *proxy {
		return readProxy(parent, in, run.Findings.On(parent))
	})
	proxies = slices.DeleteFunc(proxies, func(p *proxy) bool { return p == nil })
	return parallel.Map(proxies, func(p *proxy) krm.Family {
		family := krm.Family{Parent: p.parent, Children: p.pod.Children(cfg), LocalConfig: !cfg.WriterEnabled()}
		if run.Mode == krm.Describe {
			family.Facts = p.facts(in)
		}
		return family
	})
}

// readProxy returns nil if it has reported an error.
func readProxy(parent *krm.Object, in *input, report *krm.Report) *proxy {
	if !report.RequireVersion(v1alpha2.GroupVersion) {
		return nil
	}
	p := &proxy{reader: reader{parent, report}}
	report.Decode(&p.Tor)
	p.listeners = listener.Read(report, &p.Spec)
	p.checkNameAndMetrics()
	if replicas := p.Spec.Replicas; replicas != nil && *replicas < 0 {
		report.Errorf(specPath.Child("replicas"), "the number of pods cannot be negative; use 0 or more")
	}
	p.checkServer()
	p.checkOptions()
	p.noteOpenProxy()
	p.readPasswords(in)
	p.readIncludes(in)
	p.pod = p.describePod()
	p.pod.Check(report)
	if report.Failed() {
		return nil
	}
	return p
}

func (p *proxy) checkNameAndMetrics() {
	if p.listeners.Get(listener.Metrics) != nil {
		checkName(p.report, p.Name, api.OnionMetricsSuffix)
		return
	}
	checkName(p.report, p.Name, api.OnionServiceSuffix)
	if p.Spec.ServiceMonitor {
		p.report.Errorf(specPath.Child("serviceMonitor"), "there are no metrics to monitor; set spec.metrics.enable")
	}
}

func (p *proxy) checkServer() {
	server := p.listeners.Get(listener.Server)
	if server == nil {
		return
	}
	opensPort := regexp.MustCompile(fmt.Sprintf(`(?im)^\s*\+?ORPort\s+(\S*:)?%d\b`, server.Port))
	switch {
	case !torpod.Sets(p.Spec.Config, "ORPort"):
		p.report.Errorf(server.Path, "this never made a relay under tor-controller, only a port on which nothing "+
			"listens; remove it, or set `ORPort %d` in spec.config", server.Port)
	case !opensPort.MatchString(p.Spec.Config):
		p.report.Warnf(server.Path.Child("port"), "the Service gets port %d, but no ORPort in spec.config has that "+
			"number; make them the same", server.Port)
	}
}

func (p *proxy) checkOptions() {
	torpod.CheckOptions(p.report, torConfigPath, p.Spec.Config, refusedInTor...)
	for i, arg := range p.Spec.ExtraArgs {
		path := specPath.Child("extraArgs").Index(i)
		switch name, isOption := strings.CutPrefix(arg, "--"); {
		case arg == "-f" || arg == "--torrc-file" || arg == "--defaults-torrc":
			p.report.Errorf(path, "tor takes this flag once, and precast gives it; name the file in spec.configMapKeyRef")
		case isOption:
			torpod.CheckOptions(p.report, path, name, refusedInTor...)
		}
	}
	if torpod.Sets(p.Spec.Config, "HiddenServiceDir") {
		p.report.Notef(torConfigPath, "nothing guards this onion address, and unless its folder is on a volume of "+
			"yours, each pod makes a new one; an OnionService keeps its address")
	}
}

func (p *proxy) noteOpenProxy() {
	i := slices.IndexFunc(p.listeners, listener.Listener.IsOpenProxy)
	if i >= 0 && !torpod.Sets(p.Spec.Config, "SocksPolicy") {
		p.report.Notef(p.listeners[i].Path, "every pod in the cluster may use this proxy to reach any host; "+
			`limit it with a NetworkPolicy or with policy, or set policy: ["accept *"] to say that this is meant`)
	}
}
