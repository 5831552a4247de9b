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

	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/store"
)

// options are the checked options of one reference.
type options map[string]string

// checks holds the options that a store's references take. Those that are nil are checked with the name, or not at all.
type checks map[string]func(value string) error

var (
	// errMayRunOn ends the errors that text right after a reference would cause.
	errMayRunOn  = errors.New("if text follows the reference, end it with +")
	errBadEscape = fmt.Errorf("a %% is not followed by two hex digits; %w", errMayRunOn)

	encodings        = []string{EncodeURL, EncodeJSON, EncodeBase64, EncodeIndent, EncodeNone}
	keyPrefixPattern = regexp.MustCompile(`^[\w.-]+$`)

	parameterChecks = withCommon(checks{
		"label":     checkLabel,
		"mode":      oneOf("mode", "singleparam"),
		"recursive": oneOf("recursive", "true", "false"), // vals needs it to look below one level
		"version":   checkVersion,
	})
	secretChecks = withCommon(checks{"version_id": nil, "version_stage": nil})
)

func withCommon(own checks) checks {
	maps.Copy(own, checks{
		"decode":      oneOf("decode", "base64"),
		"default":     nil,
		"encode":      oneOf("encode", encodings...),
		"keys":        checkKeys,
		"prefix":      checkKeyPrefix,
		"external_id": store.CheckExternalID,
		"optional":    oneOf("optional", "true", "false"),
		"profile":     store.CheckProfile,
		"region":      store.CheckRegion,
		"role_arn":    store.CheckRole,
	})
	return own
}

func checksFor(isSecret bool) checks {
	if isSecret {
		return secretChecks
	}
	return parameterChecks
}

func (c checks) names() []string { return slices.Sorted(maps.Keys(c)) }

func (v Variables) parseOptions(query string, isSecret bool) (options, error) {
	given, known := options{}, checksFor(isSecret)
	for option := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		key, text, hasValue := strings.Cut(option, "=")
		check, isKnown := known[key]
		if !isKnown {
			return nil, fmt.Errorf("an option is unknown; use %s, and %w", strings.Join(known.names(), ", "), errMayRunOn)
		}
		if key == "default" && !hasValue {
			return nil, errors.New("the option default has no value; write default=TEXT, or default= for an empty one")
		}
		if given.has(key) {
			return nil, fmt.Errorf("the option %s is repeated; keep one", key)
		}
		value, err := v.optionValue(key, text)
		if err == nil && check != nil {
			err = check(value)
		}
		if err != nil {
			return nil, err
		}
		given[key] = value
	}
	if given.has("default") && given["optional"] == "true" {
		return nil, errors.New("it has both a default and optional=true; keep one")
	}
	return given, nil
}

func (v Variables) optionValue(key, text string) (string, error) {
	value, err := url.QueryUnescape(text)
	switch {
	case err != nil:
		return "", errBadEscape
	case key == "region" || key == "role_arn" || key == "external_id":
		return v.Expand(value)
	case (key == "label" || strings.HasPrefix(key, "version")) && variablePattern.MatchString(value):
		return "", errVariableVersion
	}
	return value, nil
}

func (o options) has(key string) bool {
	_, given := o[key]
	return given
}

// reference returns all of a reference but its name and field.
func (o options) reference(text string) *Reference {
	r := &Reference{Text: text, Base64: o.has("decode"), Encoding: o["encode"], Optional: o["optional"] == "true"}
	if o.has("default") {
		r.Default = new(secret.New(o["default"]))
	}
	if o.has("keys") {
		r.Keys = strings.Split(o["keys"], ",")
	}
	r.Prefix = o["prefix"]
	r.Request.Access = store.Access{
		Region: o["region"], Profile: o["profile"], Role: o["role_arn"], ExternalID: o["external_id"],
	}
	return r
}

func (o options) parameterName(variables Variables, text string) (store.Name, error) {
	name, err := variables.parse(text, func(text string) (store.Name, error) {
		if !strings.HasPrefix(text, "/") && !strings.HasPrefix(text, "arn:") {
			text = "/" + text
		}
		return withTerminatorHint(store.ParseName(text))
	})
	selector := cmp.Or(o["version"], o["label"])
	if selector != "" && name.Selector() != "" || o.has("version") && o.has("label") {
		return store.Name{}, errors.New("it has more than one version or label; keep one")
	}
	return name.At(cmp.Or(selector, name.Selector())), err
}

// secretName takes a leading slash as part of the name, as vals does, unless an ARN follows.
func (o options) secretName(variables Variables, text string) (store.Name, error) {
	name, err := variables.parse(text, func(text string) (store.Name, error) {
		if strings.HasPrefix(text, "/arn:") {
			text = text[1:]
		}
		return withTerminatorHint(store.ParseSecretName(text))
	})
	if err == nil && o.has("version_stage") {
		name, err = name.AtStage(o["version_stage"])
	}
	if err == nil && o.has("version_id") {
		name, err = name.AtVersionID(o["version_id"])
	}
	return name, err
}

func withTerminatorHint(name store.Name, err error) (store.Name, error) {
	if err != nil {
		err = fmt.Errorf("%w, and %w", err, errMayRunOn)
	}
	return name, err
}

func oneOf(key string, values ...string) func(string) error {
	return func(value string) error {
		if !slices.Contains(values, value) {
			return fmt.Errorf("the option %s has an unknown value; use %s, and %w",
				key, strings.Join(values, " or "), errMayRunOn)
		}
		return nil
	}
}

func checkVersion(version string) error {
	if !store.IsVersion(version) {
		return fmt.Errorf("the version is not a number from 1; correct it, and %w", errMayRunOn)
	}
	return nil
}

func checkKeys(keys string) error {
	if slices.Contains(strings.Split(keys, ","), "") {
		return errors.New("the option keys has an empty key; write it as keys=user,password")
	}
	return nil
}

func checkKeyPrefix(prefix string) error {
	if !keyPrefixPattern.MatchString(prefix) {
		return errors.New("the option prefix cannot start a Secret's key; use letters, digits and . - _")
	}
	return nil
}

func checkLabel(label string) error {
	if !store.IsLabel(label) {
		return errors.New("the label is not one that AWS allows; use letters, digits and _ . -, and no digit first")
	}
	return nil
}
