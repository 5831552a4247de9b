package ref

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/precast-krm/precast/internal/secret/store"
	"github.com/precast-krm/precast/internal/suggest"
)

// options are the checked options of one reference.
type options map[string]string

const closeHint = "if text follows the reference, end it with +"

var (
	errBadEscape   = errors.New("a % is not followed by two hex digits; " + closeHint)
	profilePattern = regexp.MustCompile(`^[\w.@/-]{1,128}$`)
)

// optionChecks has every option. vals needs recursive to look below one level,
// and here it changes nothing.
var optionChecks = map[string]func(value string) error{
	"decode":    oneOf("decode", "base64"),
	"label":     checkLabel,
	"mode":      oneOf("mode", "singleparam"),
	"profile":   checkProfile,
	"recursive": oneOf("recursive", "true", "false"),
	"region":    store.CheckRegion,
	"role_arn":  store.CheckRole,
	"version":   checkVersion,
}

func parseOptions(query string) (options, error) {
	given := options{}
	for option := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		key, value, _ := strings.Cut(option, "=")
		value, err := url.QueryUnescape(value)
		switch {
		case optionChecks[key] == nil:
			return nil, unknownOption(key)
		case given[key] != "":
			return nil, fmt.Errorf("the option %s is repeated; keep one", key)
		case err != nil:
			return nil, errBadEscape
		}
		if err := optionChecks[key](value); err != nil {
			return nil, err
		}
		given[key] = value
	}
	return given, nil
}

// unknownOption does not quote the key, which may be literal text that the
// reference ran into.
func unknownOption(key string) error {
	known := slices.Sorted(maps.Keys(optionChecks))
	if nearest, ok := suggest.Nearest(key, known); ok {
		return fmt.Errorf("an option is unknown; did you mean %s?", nearest)
	}
	return fmt.Errorf("an option is unknown; use %s, and %s", strings.Join(known, ", "), closeHint)
}

func (o options) request(text string) (store.Request, error) {
	name, err := store.ParseName(text)
	selector := cmp.Or(o["version"], o["label"])
	switch {
	case err != nil:
		return store.Request{}, fmt.Errorf("%w, and %s", err, closeHint)
	case selector != "" && name.Selector() != "", o["version"] != "" && o["label"] != "":
		return store.Request{}, errors.New("it has more than one version or label; keep one")
	case o["region"] != "" && name.Region() != "" && o["region"] != name.Region():
		return store.Request{}, errors.New("the option region differs from the ARN's region; remove the option")
	}
	access := store.Access{Region: o["region"], Profile: o["profile"], Role: o["role_arn"]}
	return store.Request{Access: access, Name: name.At(cmp.Or(selector, name.Selector()))}, nil
}

func oneOf(key string, values ...string) func(string) error {
	return func(value string) error {
		if !slices.Contains(values, value) {
			return fmt.Errorf("the option %s has an unknown value; use %s", key, strings.Join(values, " or "))
		}
		return nil
	}
}

func checkVersion(version string) error {
	if !store.IsVersion(version) {
		return errors.New("the version is not a number from 1; correct it, and " + closeHint)
	}
	return nil
}

func checkLabel(label string) error {
	if !store.IsLabel(label) {
		return errors.New("the label is not one that AWS allows; use letters, digits and _ . -, and no digit first")
	}
	return nil
}

func checkProfile(profile string) error {
	if !profilePattern.MatchString(profile) {
		return errors.New("the profile is not a profile's name; use letters, digits and _ . @ / -")
	}
	return nil
}
