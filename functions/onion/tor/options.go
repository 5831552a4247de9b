package tor

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/precast-krm/precast/functions/onion/internal/torpod"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/yamltree"
)

// options returns all that the user sets, in the order in which tor reads them.
func (p *Tor) options() []torpod.Option {
	return slices.Concat(p.config, p.included, p.arguments)
}

// readOptions holds the three places for options to the same rules.
func (p *Tor) readOptions() {
	p.config = p.readTorrc(p.Spec.Config, p.pod.OptionsPath)
	var sources []corev1.VolumeProjection
	for i := range p.Spec.ConfigMapKeyRef {
		file, path := &p.Spec.ConfigMapKeyRef[i], specPath.Child("configMapKeyRef").Index(i)
		text := p.readInclude(file, path)
		p.included = append(p.included, p.readTorrc(text, path)...)
		// tor sorts the files by name.
		items := []corev1.KeyToPath{{Key: file.Key, Path: fmt.Sprintf("%04d.conf", i)}}
		sources = append(sources, corev1.VolumeProjection{ConfigMap: &corev1.ConfigMapProjection{
			LocalObjectReference: file.LocalObjectReference, Items: items, Optional: file.Optional,
		}})
	}
	p.pod.Tor.Project("tor-includes", sources)
	p.readArguments()
}

func (p *Tor) readTorrc(text string, path *field.Path) []torpod.Option {
	options := torpod.CheckOptions(p.Report, path, text, torpod.RefusedInClient)
	for _, o := range options {
		p.checkOnionKey(o, path)
	}
	return options
}

// readInclude gives a file its ConfigMap's final name, and returns its text if that is in the input.
func (p *Tor) readInclude(file *corev1.ConfigMapKeySelector, path *field.Path) string {
	if len(validation.IsDNS1123Subdomain(file.Name)) > 0 {
		p.Report.Errorf(path.Child("name"), "%q is not a ConfigMap's name; name one in the Tor's namespace", file.Name)
	}
	if len(validation.IsConfigMapKey(file.Key)) > 0 {
		p.Report.Errorf(path.Child("key"), `an entry's name is required, of letters, digits, "-", "_" and "."`)
		return ""
	}
	found := p.Resolve(path.Child("name"), krm.ID{GroupKind: krm.ConfigMapKind, Namespace: p.Namespace, Name: file.Name})
	if found == nil || found.ID.Namespace != p.Namespace {
		return ""
	}
	file.Name = found.ID.Name
	text, binary := yamltree.Get(found.Tree(), "data", file.Key), yamltree.Get(found.Tree(), "binaryData", file.Key)
	if text == nil && binary == nil && !ptr.Deref(file.Optional, false) {
		p.Report.Errorf(path.Child("key"), "%s%s has no entry %s; add it, or set optional: true",
			found.ID, found.SeeLocation(), file.Key)
	}
	decoded, _ := base64.StdEncoding.DecodeString(yamltree.Text(binary))
	return yamltree.Text(text) + string(decoded)
}

var (
	ownFlags = []string{"-f", "--torrc-file", "--defaults-torrc"}
	// switches are the flags without a value under which tor still serves.
	switches = []string{"--quiet", "--hush", "--allow-missing-torrc", "--ignore-missing-torrc"}
)

// readArguments pairs names and values as tor does, to which the dashes before a name mean nothing.
func (p *Tor) readArguments() {
	args := p.Spec.ExtraArgs
	for i := 0; i < len(args); i++ {
		path := specPath.Child("extraArgs").Index(i)
		o := torpod.Option{Name: strings.TrimLeft(args[i], "-")}
		switch {
		case slices.Contains(ownFlags, args[i]):
			p.Report.Errorf(path, "tor takes this flag once, and precast gives it; name the file in spec.configMapKeyRef")
			i++
		case slices.Contains(switches, args[i]), strings.HasPrefix(o.Name, "/"):
		case i+1 == len(args):
			p.Report.Errorf(path, "this has no value; give each name and each value as an item of its own")
		default:
			i++
			o.Value = args[i]
		}
		o.Check(p.Report, path, torpod.RefusedInClient)
		p.checkOnionKey(o, path)
		p.arguments = append(p.arguments, o)
	}
}

func startsOnion(o torpod.Option) bool { return o.Abbreviates("HiddenServiceDir") }

func (p *Tor) checkOnionKey(o torpod.Option, path *field.Path) {
	if startsOnion(o) && !p.pod.Keeps(strings.Join(o.Words(), " ")) {
		p.Report.Errorf(path, "HiddenServiceDir is on no lasting volume, so each new pod would lose the onion's key and "+
			"address; write an OnionService, or mount a claim there")
	}
}

func (p *Tor) checkServer() {
	server := p.listener(serverPort)
	if server == nil {
		return
	}
	opensPort := func(o torpod.Option) bool {
		words := o.Words()
		return o.Is("ORPort") && len(words) > 0 && strings.HasSuffix(":"+words[0], ":"+strconv.Itoa(int(server.port)))
	}
	if !slices.ContainsFunc(p.options(), opensPort) {
		p.Report.Errorf(server.path, "this gives the Service a port, but makes no relay that listens there; "+
			"remove it, or set `ORPort %d` in spec.config", server.port)
	}
}

// setTorrc opens the ports. The user's own options may replace the defaults.
func (p *Tor) setTorrc() {
	var defaults, lines []string
	for _, l := range p.listeners {
		lines = append(lines, l.torrc()...)
	}
	if p.listener(socksPort) == nil {
		defaults = append(defaults, "SocksPort 0") // or tor would open its default port
	}
	if p.policy != nil {
		lines = append(lines, "SocksPolicy "+strings.Join(p.policy, ","))
	}
	metrics := p.listener(metricsPort)
	switch {
	case metrics == nil:
	case metrics.policy != nil:
		lines = append(lines, "MetricsPortPolicy "+strings.Join(metrics.policy, ","))
	case !p.Spec.ServiceMonitor && slices.ContainsFunc(p.options(), startsOnion): // they would give away its address
		defaults = append(defaults, "MetricsPortPolicy accept 127.0.0.1")
	default:
		defaults = append(defaults, "MetricsPortPolicy accept *")
	}
	if len(p.passwords) > 0 {
		lines = append(lines, "%include "+torpod.RunDir+"/passwords") // the start script writes their hashes there
	}
	p.pod.SetTorrc(defaults, lines, p.Spec.Config, slices.Concat(p.included, p.arguments)...)
	if len(p.Spec.ConfigMapKeyRef) > 0 {
		// The blank line ends a value that the user's text may have left open with a backslash.
		p.pod.Files["torrc"] += "\n%include " + torpod.MountDir + "/includes\n"
	}
}
