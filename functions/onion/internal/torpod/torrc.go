package torpod

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/krm"
)

// torSpace is what tor takes for white space.
const torSpace = " \t\n\v\f\r"

// SetTorrc adds a torrc that ends with the user's extra text. A default line is
// left out if the user sets its option, there or elsewhere: tor would add the two up, and refuse a port beside "0".
func (p *Pod) SetTorrc(defaults, lines []string, extra string, elsewhere ...Option) {
	own := append(Options(extra), elsewhere...)
	defaults = slices.Concat([]string{"DataDirectory " + DataDir + "/data", "Log notice stdout"}, p.queueLimit(), defaults)
	defaults = slices.DeleteFunc(defaults, func(line string) bool { return Sets(own, strings.Fields(line)[0]) })
	torrc := strings.Join(slices.Concat(defaults, lines, []string{extra}), "\n")
	p.Files["torrc"] = strings.TrimSuffix(torrc, "\n") + "\n"
}

// ServeMetrics gives tor a port for metrics, and returns the lines that open it. The metrics give
// away the onion address, so other pods get an answer only if a ServiceMonitor is to read them.
func (p *Pod) ServeMetrics(monitor bool) []string {
	p.ServiceMonitor = monitor
	p.Tor.Ports = []corev1.ContainerPort{{Name: metricsPort, ContainerPort: metricsNumber, Protocol: corev1.ProtocolTCP}}
	readers := "127.0.0.1"
	if monitor {
		readers = "0.0.0.0/0"
	}
	return []string{fmt.Sprint("MetricsPort 0.0.0.0:", metricsNumber), "MetricsPortPolicy accept " + readers}
}

// queueLimit gives tor's queues half of its memory limit. tor would size them by the
// node's memory, and so be killed under a flood where it could have dropped circuits.
func (p *Pod) queueLimit() []string {
	limit := p.container(p.Tor).Resources.Limits[corev1.ResourceMemory]
	if pod := p.Template.Spec.Resources; limit.IsZero() && pod != nil {
		limit = pod.Limits[corev1.ResourceMemory]
	}
	if limit.Sign() <= 0 {
		return nil
	}
	const mebibyte, torsLargestDefault = 1 << 20, 8192
	half := limit.AsApproximateFloat64() / 2 / mebibyte
	return []string{fmt.Sprintf("MaxMemInQueues %.0f MB", min(max(half, 1), torsLargestDefault))}
}

// Option is an entry of a torrc, with all the lines that it spans, or of tor's arguments.
type Option struct {
	// Name is as it was written, with any "+" or "/" before it.
	Name, Value string
	// Line is 0 for an argument.
	Line int
}

// Options finds the entries of a torrc where tor finds them.
func Options(torrc string) (options []Option) {
	lines := strings.Split(torrc, "\n")
	for i := 0; i < len(lines); i++ {
		line := strings.TrimLeft(lines[i], torSpace)
		if line == "" || line[0] == '#' {
			continue
		}
		end := strings.IndexAny(line, torSpace+"#")
		if end < 0 {
			end = len(strings.TrimSuffix(line, `\`))
		}
		value := strings.TrimLeft(line[end:], " \t")
		rest := continuation(value, lines[i+1:])
		options = append(options, Option{line[:end], strings.Join(append([]string{value}, rest...), "\n"), i + 1})
		i += len(rest)
	}
	return options
}

// continuation returns the following lines that belong to a value. A final
// backslash continues a value, unless it is quoted or the backslash is in a
// comment. From then on, a comment continues it too.
func continuation(value string, following []string) []string {
	if strings.HasPrefix(value, `"`) || strings.Contains(value, "#") || !strings.HasSuffix(value, `\`) {
		return nil
	}
	for i, line := range following {
		if !strings.Contains(line, "#") && !strings.HasSuffix(line, `\`) {
			return following[:i+1]
		}
	}
	return following
}

// Is ignores letter case and a leading "+", as tor does.
func (o Option) Is(name string) bool { return strings.EqualFold(strings.TrimPrefix(o.Name, "+"), name) }

// Abbreviates reports whether tor may take the option for the named one, as it accepts any beginning of a name.
func (o Option) Abbreviates(name string) bool {
	written := strings.ToLower(strings.TrimLeft(o.Name, "+/"))
	return written != "" && strings.HasPrefix(strings.ToLower(name), written)
}

// Words returns the value without its quotes, comments and line breaks.
func (o Option) Words() (words []string) {
	isGap := func(r rune) bool { return strings.ContainsRune(`\"`+torSpace, r) }
	for line := range strings.Lines(o.Value) {
		line, _, _ = strings.Cut(line, "#")
		words = append(words, strings.FieldsFunc(line, isGap)...)
	}
	return words
}

// Sets reports whether the named option is among them.
func Sets(options []Option, name string) bool {
	return slices.ContainsFunc(options, func(o Option) bool { return o.Is(name) })
}

// Refusals give the reason for each option that users may not set. It continues a sentence that starts with the name.
type Refusals map[string]string

var refusedInAnyPod = Refusals{
	"HiddenServiceAuthorizeClient": "is ignored by tor, which would serve everyone; " +
		"use spec.authorizedClients of an OnionService",
	"RunAsDaemon": "would end the container; remove it",
	"User":        "needs tor to start as root; set runAsUser in spec.template",
}

// RefusedInClient are for [Pod.StartClient].
var RefusedInClient = Refusals{
	"HashedControlPassword": "would let anyone who reads the manifests test guesses; " +
		"name the password in spec.control.secretRef",
}

// CheckOptions checks each option of the user's torrc text, and returns them.
func CheckOptions(report *krm.Report, path *field.Path, text string, refused ...Refusals) []Option {
	isControl := func(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune(torSpace, r) }
	if strings.ContainsFunc(text, isControl) {
		report.Errorf(path, "the text holds a control character; remove it")
	}
	options := Options(text)
	for _, o := range options {
		o.Check(report, path, refused...)
	}
	return options
}

// Check reports an option that is refused, or that works in no pod.
func (o Option) Check(report *krm.Report, path *field.Path, refused ...Refusals) {
	var line string
	if o.Line > 0 {
		line = fmt.Sprintf("line %d: ", o.Line)
	}
	for _, reasons := range append(refused, refusedInAnyPod) {
		names := slices.Sorted(maps.Keys(reasons))
		if i := slices.IndexFunc(names, o.Abbreviates); i >= 0 {
			report.Errorf(path, "%s%s %s", line, names[i], reasons[names[i]])
			return
		}
	}
	if strings.HasPrefix(strings.ToLower(o.Name), "/hiddenservice") {
		report.Errorf(path, `%s"/" before a HiddenService option makes tor forget the whole service; remove it`, line)
	}
}

const optionsChange = "its own options for tor change: {keys}"

var setsOption = &krm.Label{
	Topic: krm.TopicTorOption, Added: optionsChange, Changed: optionsChange, Removed: optionsChange,
}

// RenderedOptions returns the entries of the torrc among a parent's children.
func RenderedOptions(children []krm.Child) []Option {
	return Options(krm.ChildOf[corev1.ConfigMap](children).Data["torrc"])
}

// OptionFacts never print a value, since it may be a password.
func OptionFacts(options []Option) (facts []krm.Fact) {
	for _, o := range options {
		facts = append(facts, krm.Fact{Label: setsOption, Key: krm.Quote(o.Name), Hidden: o.Value})
	}
	return facts
}
