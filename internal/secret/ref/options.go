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
	errBadEscape = mayRunOn(errors.New("a % is not followed by two hex digits; write %25 for it"))

	parameterChecks = withCommon(checks{
		"label":     only(store.IsLabel, "the label is not one that AWS allows; use letters, digits and _ . -"),
		"mode":      oneOf("mode", "singleparam"),
		"recursive": oneOf("recursive", "true", "false"), // vals needs it to look below one level
		"version":   only(store.IsVersion, "the version is not a number from 1; correct it"),
	})
	secretChecks = withCommon(checks{"version_id": nil, "version_stage": nil})
	optionNames  = slices.AppendSeq(slices.Collect(maps.Keys(parameterChecks)), maps.Keys(secretChecks))

	keysPattern      = regexp.MustCompile(`^[^,]+(,[^,]+)*$`)
	keyPrefixPattern = regexp.MustCompile(`^[\w.-]+$`)
)

func withCommon(own checks) checks {
	maps.Copy(own, checks{
		"decode":      oneOf("decode", "base64"),
		"default":     nil,
		"encode":      oneOf("encode", EncodeURL, EncodeJSON, EncodeBase64, EncodeIndent, EncodeNone),
		"keys":        only(keysPattern.MatchString, "the option keys has an empty key; write it as keys=user,password"),
		"prefix":      only(keyPrefixPattern.MatchString, "the prefix cannot start a key; use letters, digits and . - _"),
		"external_id": store.CheckExternalID,
		"optional":    oneOf("optional", "true", "false"),
		"profile":     store.CheckProfile,
		"region":      store.CheckRegion,
		"role_arn":    store.CheckRole,
	})
	return own
}

func only(isValid func(string) bool, otherwise string) func(string) error {
	return func(value string) error {
		if !isValid(value) {
			return errors.New(otherwise)
		}
		return nil
	}
}

func oneOf(key string, values ...string) func(string) error {
	return only(func(value string) bool { return slices.Contains(values, value) },
		"the option "+key+" has an unknown value; use "+strings.Join(values, " or "))
}

func (v Variables) parseOptions(query string, isSecret bool) (options, error) {
	given, known := options{}, parameterChecks
	if isSecret {
		known = secretChecks
	}
	for option := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		key, text, hasValue := strings.Cut(option, "=")
		check, isKnown := known[key]
		value, err := v.optionValue(key, text)
		switch {
		case !isKnown:
			names := slices.Sorted(maps.Keys(known))
			return nil, mayRunOn(errors.New("an option is unknown; use " + strings.Join(names, ", ")))
		case key == "default" && !hasValue:
			return nil, errors.New("the option default has no value; write default=TEXT, or default= for an empty one")
		case given.has(key):
			return nil, fmt.Errorf("the option %s is repeated; keep one", key)
		case err == nil && check != nil:
			err = mayRunOn(check(value))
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

// name parses a parameter's name or a secret's, at the version that the options ask for.
func (o options) name(variables Variables, text string, isSecret bool) (store.Name, error) {
	name, err := variables.parse(text, func(text string) (store.Name, error) {
		parse := store.ParseName
		if isSecret {
			parse = store.ParseSecretName
		}
		switch {
		case isSecret && strings.HasPrefix(text, "/arn:"): // any other leading slash is part of the name, as in vals
			text = text[1:]
		case !isSecret && !strings.HasPrefix(text, "/") && !strings.HasPrefix(text, "arn:"):
			text = "/" + text
		}
		name, err := parse(text)
		return name, mayRunOn(err)
	})
	if err == nil && o.has("version_stage") {
		name, err = name.AtStage(o["version_stage"])
	}
	if err == nil && o.has("version_id") {
		name, err = name.AtVersionID(o["version_id"])
	}
	selector := cmp.Or(o["version"], o["label"])
	switch {
	case selector == "":
		return name, err
	case name.Selector() != "" || o.has("version") && o.has("label"):
		return store.Name{}, errors.New("it has more than one version or label; keep one")
	}
	return name.At(selector), err
}

// mayRunOn is for the errors that text right after a reference would cause. It takes nil too.
func mayRunOn(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w, and if text follows the reference, end it with +", err)
}
