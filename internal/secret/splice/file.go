package splice

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"path"
	"regexp"
	"slices"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
)

// format is a kind of file that a value can break.
type format struct {
	// standIn is a value that breaks nothing.
	standIn string
	parses  func(text string) bool
	fault   string
}

var (
	jsonFile = format{"0", isJSON, "breaks the JSON around it; put the reference in double quotes, with encode=json"}
	// Only a file's name tells that a reference outside quotes is meant to be JSON too.
	jsonText = format{"x", isJSON, jsonFile.fault}
	yamlFile = format{"x", isYAML, "breaks the YAML around it; put the reference in double quotes, with encode=json, " +
		"or on a line of its own in a | block, with encode=indent"}

	// markupPattern matches a word that YAML takes for a comment, an anchor or a tag, and so for no value.
	markupPattern = regexp.MustCompile(`^[#&!]\S*$`)
)

func isJSON(text string) bool {
	return strings.IndexAny(strings.TrimSpace(text), "{[") == 0 && json.Valid([]byte(text))
}

func isYAML(text string) bool {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		if err := decoder.Decode(new(yaml.Node)); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}

// checkFile finds a value that breaks a file which would parse without it.
func (t Text) checkFile(pieces []string) error {
	switch path.Ext(t.key) {
	case ".json":
		return t.check(jsonFile, pieces)
	case ".yaml", ".yml":
		return cmp.Or(t.check(yamlFile, pieces), t.checkMarkup(pieces))
	}
	return t.check(jsonText, pieces)
}

func (t Text) check(f format, pieces []string) error {
	harmless := t.with(f.standIn, pieces)
	if f.parses(t.join(pieces)) || !f.parses(t.join(harmless)) {
		return nil
	}
	// The text parses with none of the values and not with all, so halving finds one that breaks it.
	last := sort.Search(len(pieces), func(i int) bool {
		return !f.parses(t.join(slices.Concat(pieces[:i+1], harmless[i+1:])))
	})
	return t.Parts[last].fault(f.fault)
}

// checkMarkup finds a value that leaves the YAML valid, and is lost.
func (t Text) checkMarkup(pieces []string) error {
	for i, part := range t.Parts {
		if part.Reference == nil || !markupPattern.MatchString(pieces[i]) {
			continue
		}
		probe := t.with(yamlFile.standIn, pieces)
		parsed := isYAML(t.join(probe))
		// Nothing in YAML can start with an @, though text can hold one.
		if probe[i] = "@"; parsed && !isYAML(t.join(probe)) {
			return part.fault(yamlFile.fault)
		}
	}
	return nil
}
