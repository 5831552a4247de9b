package onion

import (
	"slices"
	"strings"
	"unicode"
)

// torSpace is what tor takes for white space.
const torSpace = " \t\n\v\f\r"

// option is one entry of a torrc.
type option struct {
	// name is in lower case, without the "+" or "/" that may precede it.
	name string
	// clears says that "/" precedes the name.
	clears bool
	line   int
}

// is reports whether the option may be the named one. tor ignores letter case,
// and accepts any beginning of a name.
func (o option) is(name string) bool {
	return o.name != "" && strings.HasPrefix(strings.ToLower(name), o.name)
}

var refusedOptions = []struct{ name, reason string }{
	{"HiddenServiceDir", "would start a second service, with a new key and no client list; write another OnionService"},
	{"%include", "would add options that precast cannot check; write them out here"},
	{"HiddenServiceAuthorizeClient", "is ignored by tor, which would serve everyone; use spec.authorizedClients"},
	{"HiddenServiceVersion", "is already set, and tor refuses a second one; remove it"},
	{"RunAsDaemon", "would end the container; remove it"},
	{"User", "needs tor to start as root; set runAsUser in spec.template"},
}

func (s *service) readExtraConfig() {
	path := specPath.Child("extraConfig")
	if strings.ContainsFunc(s.Spec.ExtraConfig, func(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune(torSpace, r) }) {
		s.report.Errorf(path, "the text holds a control character; remove it")
	}
	s.extraOptions = parseOptions(s.Spec.ExtraConfig)
	for _, o := range s.extraOptions {
		if problem := o.problem(); problem != "" {
			s.report.Errorf(path, "line %d: %s", o.line, problem)
		}
	}
}

func (o option) problem() string {
	for _, refused := range refusedOptions {
		if o.is(refused.name) {
			return refused.name + " " + refused.reason
		}
	}
	if o.clears && strings.HasPrefix(o.name, "hiddenservice") {
		return `"/" before a HiddenService option makes tor forget the whole service; remove the line`
	}
	return ""
}

func (s *service) setsOption(name string) bool {
	return slices.ContainsFunc(s.extraOptions, func(o option) bool { return strings.EqualFold(o.name, name) })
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
