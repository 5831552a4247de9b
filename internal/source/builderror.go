package source

import (
	"regexp"
	"strings"
)

// beforeQuotes lists what stands in kustomize's errors just before they quote
// literals, values, patches or whole objects, any of which may be secret.
var beforeQuotes = []string{
	`literal sources?`,
	`patch from`,
	`\[patch:`,
	`node contents:`,
	`for value`,
	`in object`,
	`unmarshal errors:`,
	`unsupported value`,
	`invalid map key:`,
	`cannot decode`,
	`(failure on|resources from) '[^'\n{]*[\n{]`, // an inline entry that was taken for a path
}

const (
	// quotedEntry matches a whole entry of a kustomization, such as a chart with its values.
	quotedEntry = "(?s) with config: `\n.*\n`: "
	// quotedBytes matches a line of an env file, which is shown as a list of numbers.
	quotedBytes = `(?s)line \[[0-9 ]+\] has invalid utf8 bytes.*`

	pluginsDisabled = `external plugins disabled|Plugin.* not enabled`
)

// buildMessage returns kustomize's error without the input that it quotes.
func buildMessage(err error) string {
	message := regexp.MustCompile(quotedEntry).ReplaceAllString(err.Error(), ": ")
	if regexp.MustCompile(pluginsDisabled).MatchString(message) {
		return "the kustomization uses a plugin, and `precast render` runs none; if the plugin is precast, remove it; otherwise pipe `kustomize build` into `precast render -`"
	}
	message = regexp.MustCompile(quotedBytes).ReplaceAllString(message, "a line is not UTF-8; save the file as UTF-8")
	if at := regexp.MustCompile(strings.Join(beforeQuotes, "|")).FindStringIndex(message); at != nil {
		return strings.TrimSpace(message[:at[1]]) + " (the rest may be secret; `kustomize build` shows it)"
	}
	return message
}
