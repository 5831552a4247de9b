package torpod

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/krm"
)

// torSpace is what tor takes for white space.
const torSpace = " \t\n\v\f\r"

// Torrc returns a torrc that ends with the user's extra text. A default line is
// left out if that text sets its option: tor would add the two up, and refuse a port beside "0".
func (p *Pod) Torrc(defaults, lines []string, extra string) string {
	defaults = slices.Concat([]string{"DataDirectory " + DataDir + "/data", "Log notice stdout"}, p.queueLimit(), defaults)
	defaults = slices.DeleteFunc(defaults, func(line string) bool { return Sets(extra, strings.Fields(line)[0]) })
	return strings.TrimSuffix(strings.Join(slices.Concat(defaults, lines, []string{extra}), "\n"), "\n") + "\n"
}

// MetricsLines opens [MetricsPort]. The metrics give away the onion address, so
// other pods get an answer only if a ServiceMonitor is to read them.
func (p *Pod) MetricsLines() []string {
	readers := "127.0.0.1"
	if p.ServiceMonitor {
		readers = "0.0.0.0/0"
	}
	return []string{fmt.Sprint("MetricsPort 0.0.0.0:", MetricsPort.ContainerPort), "MetricsPortPolicy accept " + readers}
}

// queueLimit gives tor's queues half of its memory limit. tor would size them by the
// node's memory, and so be killed under a flood where it could have dropped circuits.
func (p *Pod) queueLimit() []string {
	limit := p.container(p.Containers[0], "").Resources.Limits[corev1.ResourceMemory]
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

// Sets reports whether a torrc has the named option.
func Sets(torrc, name string) bool {
	return slices.ContainsFunc(parseOptions(torrc), func(o option) bool { return strings.EqualFold(o.name, name) })
}

// Refusal is an option that users may not set. Reason continues a sentence that starts with its name.
type Refusal struct{ Option, Reason string }

// CheckOptions reports the refused options in the user's torrc text, and those that work in no pod.
func CheckOptions(report *krm.Report, path *field.Path, text string, refused ...Refusal) {
	isControl := func(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune(torSpace, r) }
	if strings.ContainsFunc(text, isControl) {
		report.Errorf(path, "the text holds a control character; remove it")
	}
	refused = append(slices.Clip(refused),
		Refusal{"RunAsDaemon", "would end the container; remove it"},
		Refusal{"User", "needs tor to start as root; set runAsUser in spec.template"})
	for _, o := range parseOptions(text) {
		// tor ignores letter case, and accepts any beginning of a name.
		matches := func(r Refusal) bool { return o.name != "" && strings.HasPrefix(strings.ToLower(r.Option), o.name) }
		if i := slices.IndexFunc(refused, matches); i >= 0 {
			report.Errorf(path, "line %d: %s %s", o.line, refused[i].Option, refused[i].Reason)
		} else if o.clears && strings.HasPrefix(o.name, "hiddenservice") {
			report.Errorf(path,
				`line %d: "/" before a HiddenService option makes tor forget the whole service; remove the line`, o.line)
		}
	}
}

// option is one entry of a torrc.
type option struct {
	name   string // in lower case, without the "+" or "/" that may precede it
	clears bool   // "/" precedes the name
	line   int
}

// parseOptions finds the options of a torrc where tor finds them.
func parseOptions(text string) []option {
	var options []option
	lines := strings.Split(text, "\n")
	for i := 0; i < len(lines); i++ {
		line := strings.TrimLeft(lines[i], torSpace)
		if line == "" || line[0] == '#' {
			continue
		}
		name, value := cutName(line)
		o := option{name: strings.ToLower(name), clears: strings.HasPrefix(name, "/"), line: i + 1}
		if o.clears || strings.HasPrefix(name, "+") {
			o.name = o.name[1:]
		}
		options = append(options, o)
		i += continuedLines(value, lines[i+1:])
	}
	return options
}

func cutName(line string) (name, value string) {
	end := strings.IndexAny(line, torSpace+"#")
	if end < 0 {
		end = len(strings.TrimSuffix(line, `\`))
	}
	return line[:end], strings.TrimLeft(line[end:], " \t")
}

// continuedLines counts the following lines that belong to a value. A final
// backslash continues a value, unless it is quoted or the backslash is in a
// comment. From then on, a comment continues it too.
func continuedLines(value string, following []string) int {
	if strings.HasPrefix(value, `"`) || strings.Contains(value, "#") || !strings.HasSuffix(value, `\`) {
		return 0
	}
	last := slices.IndexFunc(following, func(line string) bool {
		return !strings.Contains(line, "#") && !strings.HasSuffix(line, `\`)
	})
	if last < 0 {
		return len(following)
	}
	return last + 1
}
