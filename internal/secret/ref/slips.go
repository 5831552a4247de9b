package ref

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/precast-krm/precast/internal/yamltree"
)

// slip is a common mistake in a reference. correct returns the text as it is if the mistake is not in it.
type slip struct {
	what    string
	correct func(text string) string
}

var (
	optionNames        = strings.Join(append(parameterChecks.names(), secretChecks.names()...), "|")
	lateOptionsPattern = regexp.MustCompile(`^([^#]*)(#.*?)[?&]((?:` + optionNames + `)=.*)$`)
	optionKeyPattern   = regexp.MustCompile(`[?&][\w-]+=`)
	choicePattern      = regexp.MustCompile(`[?&](?:decode|encode|mode|optional|recursive)=\w+`)
	bracketPattern     = regexp.MustCompile(`\[([?#&]|$)`)
)

// ecsField starts NAME:FIELD:STAGE:ID, which is how a task definition names a field of a secret.
const ecsField = `^(ref\+awssecrets://[^?#]*?):([\w.-]+):`

// slips are corrected in this order.
var slips = []slip{
	{"the start is misspelt", replacing(`^(?:secret)?ref\+(?i:`+ssmScheme+`)(?::/{0,2}|//?)`, Prefix)},
	{"the start is misspelt", replacing(`^(?:secret)?ref\+(?i:`+secretsScheme+`)(?::/{0,2}|//?)`, SecretsPrefix)},
	{"square brackets mark the optional parts of the grammar, and are not to be typed", removeBrackets},
	{"a variable has one pair of braces and no $", replacing(`\$(\{\w+\})|\{(\{\w+\})\}`, "$1$2")},
	{"the options go before the #", moveOptions},
	{"an & is escaped for HTML", replacing(`&amp;`, "&")},
	{"the first option follows a ?", replacing(`^([^?]*?)[&;]((?:`+optionNames+`)=)`, "$1?$2")},
	{"options are joined by &", replacing(`(=[^?#,;]*)[?,;]((?:`+optionNames+`)=)`, "$1&$2")},
	{"a field of a secret needs no mode", replacing(`^(ref\+awssecrets:[^?]*)\?mode=singleparam(#|$)`, "$1$2")},
	{"a field follows #/, not ECS's colons", replacing(ecsField+`:$`, "$1#/$2")},
	{"a field follows #/, not ECS's colons", replacing(ecsField+`(AWS[A-Z]+):$`, "$1?version_stage=$3#/$2")},
	{"an option is misspelt", respellOptions},
	{"an option's value is misspelt", respellValues},
	{"an option needs a value", replacing(`([?&](?:optional|recursive))([&#]|$)`, "$1=true$2")},
	{"a slash is doubled", replacing(`^([^?#]*\w)//+`, "$1/")},
	{"a name does not end in a slash", replacing(`^([^?#]*\w)/(\?[^#]*)?$`, "$1$2")},
}

// explain returns an error with the corrected reference if it can find one, and otherwise err.
func (v Variables) explain(text string, err error) error {
	var found []string
	corrected := strings.TrimPrefix(text, "secret")
	for _, slip := range slips {
		if next := slip.correct(corrected); next != corrected {
			found, corrected = append(found, slip.what), next
		}
	}
	if _, stillWrong := v.parseReference(corrected); stillWrong == nil {
		return fmt.Errorf("%s; write %s", strings.Join(found, ", and "), hideDefault(corrected))
	}
	if closed := v.closeEarly(text); closed != "" && errors.Is(err, errMayRunOn) {
		return fmt.Errorf("%w, as in %s", err, hideDefault(closed))
	}
	return cmp.Or(CheckNotEncoded(text), err)
}

// closeEarly returns the shortest start of text that is a reference and that punctuation follows, with a +, or "".
func (v Variables) closeEarly(text string) string {
	const longest = 2048
	for i, c := range text[:min(len(text), longest)] {
		if strings.ContainsRune(`@:;,)]}<\`, c) && !strings.HasSuffix(text[:i], "/arn") {
			if _, err := v.parseReference(text[:i]); err == nil {
				return text[:i] + "+"
			}
		}
	}
	return ""
}

func replacing(pattern, replacement string) func(string) string {
	return func(text string) string { return regexp.MustCompile(pattern).ReplaceAllString(text, replacement) }
}

func removeBrackets(text string) string {
	if !bracketPattern.MatchString(text) {
		return text
	}
	return strings.NewReplacer("[", "", "]", "").Replace(text)
}

func moveOptions(text string) string {
	if match := lateOptionsPattern.FindStringSubmatch(text); match != nil {
		return withOptions(match[1], match[3]) + match[2]
	}
	return text
}

func respellOptions(text string) string {
	known := checksFor(strings.HasPrefix(text, SecretsPrefix)).names()
	return optionKeyPattern.ReplaceAllStringFunc(text, func(option string) string {
		if nearest, ok := yamltree.Nearest(strings.Trim(option, "?&="), known); ok {
			return option[:1] + nearest + "="
		}
		return option
	})
}

func respellValues(text string) string {
	known := slices.Concat(encodings, []string{"singleparam", "true", "false"})
	return choicePattern.ReplaceAllStringFunc(text, func(option string) string {
		key, value, _ := strings.Cut(option, "=")
		nearest, _ := yamltree.Nearest(value, known)
		return key + "=" + cmp.Or(nearest, value)
	})
}
