package ref

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/precast-krm/precast/internal/store"
)

// Variables holds what {name} stands for in a name, a region or a role.
type Variables map[string]string

var (
	variablePattern = regexp.MustCompile(`\{[\w-]+\}`)
	// valuePattern has the characters of names, regions and ARNs, and none that starts an option or a fragment.
	valuePattern = regexp.MustCompile(`^[\w./:@=,+-]+$`)
)

// In returns the variables with {namespace}, unless there is no namespace.
func (v Variables) In(namespace string) Variables {
	if namespace == "" {
		return v
	}
	all := Variables{}
	maps.Copy(all, v)
	all["namespace"] = namespace
	return all
}

// Expand fills in the variables. Call it on one part of a reference, and check the result as if it had been written.
func (v Variables) Expand(text string) (string, error) {
	for _, variable := range variablePattern.FindAllString(text, -1) {
		name := strings.Trim(variable, "{}")
		value, known := v[name]
		switch {
		case !known && name == "namespace":
			return "", errors.New("{namespace} is known only in an object that has a namespace; write the name out")
		case !known:
			names := cmp.Or(strings.Join(slices.Sorted(maps.Keys(v)), ", "), "none")
			return "", fmt.Errorf("unknown variable {%s} (known: %s); set it under variables in the settings, or with --var",
				name, names)
		case !valuePattern.MatchString(value) || strings.Contains(value, ".."):
			return "", fmt.Errorf("the variable {%s} is empty, or has .. or a character that no name, region or role has; "+
				"use letters, digits and _ . - /", name)
		}
	}
	return v.Show(text), nil
}

// Show fills in the variables that are known, and checks nothing.
func (v Variables) Show(text string) string {
	return variablePattern.ReplaceAllStringFunc(text, func(variable string) string {
		return cmp.Or(v[strings.Trim(variable, "{}")], variable)
	})
}

// Name expands and parses the name of a parameter.
func (v Variables) Name(text string) (store.Name, error) { return v.parse(text, store.ParseName) }

// Path expands and parses a path that parameters lie under.
func (v Variables) Path(text string) (store.Name, error) { return v.parse(text, store.ParsePath) }

// parse keeps variables out of the version, since a generator's hash covers only what is written.
func (v Variables) parse(text string, parse func(string) (store.Name, error)) (store.Name, error) {
	expanded, err := v.Expand(text)
	if err != nil {
		return store.Name{}, err
	}
	name, err := parse(expanded)
	if err == nil && name.Selector() != "" && !strings.HasSuffix(strings.TrimSpace(text), ":"+name.Selector()) {
		return store.Name{}, errVariableVersion
	}
	return name, err
}

var errVariableVersion = errors.New("a version or label takes no variable, since a generator's hash would miss " +
	"the change; write it out")
