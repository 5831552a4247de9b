package config

import (
	"errors"
	"maps"
	"regexp"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/krm"
)

var (
	variablesPath = specPath.Child("variables")
	variableName  = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]*$`)
)

// VariablesFor returns the variables that a setting may use. One from the shared
// file gets only that file's own, or a repository could steer it.
func (c *Config) VariablesFor(setting *field.Path) map[string]string {
	if c.IsShared(setting) {
		return c.sharedVariables
	}
	return c.Variables
}

// CheckVariable returns what is wrong with a variable. What its value may hold
// depends on where it is used, and is checked there.
func CheckVariable(name, value string) error {
	switch {
	case name == "namespace":
		return errors.New("{namespace} is built in, and is each Secret's own; choose another name")
	case !variableName.MatchString(name):
		return errors.New("this cannot name a variable; use letters, digits, _ and -, beginning with a letter")
	case value == "":
		return errors.New("the value is empty, so a name would lose that part; give it one")
	}
	return nil
}

func checkVariables(variables map[string]string, report *krm.Report) {
	for name, value := range variables {
		if err := CheckVariable(name, value); err != nil {
			report.Errorf(variablesPath.Key(name), "%v", err)
		}
	}
}

func overlay(weaker, stronger map[string]string) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, weaker)
	maps.Copy(merged, stronger)
	return merged
}
