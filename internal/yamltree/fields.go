package yamltree

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hbollon/go-edlib"
	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Finder remembers the keys of the mappings that it has searched, so that
// finding each of many keys does not take a search through all the others.
type Finder map[*Node]map[string][2]*Node

func (f Finder) entry(n *Node, name string) (key, value *Node) {
	if f[n] == nil {
		f[n] = map[string][2]*Node{}
		for key, value := range Pairs(n) {
			f[n][key.Value] = [2]*Node{key, value}
		}
	}
	return f[n][name][0], f[n][name][1]
}

// Find follows a field path, such as spec.ports[0].port, down from n. It
// returns the line of the last part that exists, and the value if all of them do.
func (f Finder) Find(n *Node, path string) (line int, value *Node) {
	line = n.Line
	for path != "" {
		var part string
		part, path = cutPart(path)
		at, next := f.entry(n, part)
		if i, err := strconv.Atoi(part); err == nil && i >= 0 && i < len(Items(n)) {
			at, next = n.Content[i], n.Content[i]
		}
		if next == nil {
			return line, nil
		}
		line, n = at.Line, next
	}
	return line, n
}

func cutPart(path string) (part, rest string) {
	if subscript, ok := strings.CutPrefix(path, "["); ok {
		part, rest, _ = strings.Cut(subscript, "]")
		return part, rest
	}
	path = strings.TrimPrefix(path, ".")
	if end := strings.IndexAny(path, ".["); end >= 0 {
		return path[:end], path[end:]
	}
	return path, ""
}

// Select follows a path in kustomize's notation, which goes through every item of a list.
func Select(n *Node, keys string) (found []*Node) {
	switch {
	case n == nil:
		return nil
	case IsList(n):
		for _, item := range n.Content {
			found = append(found, Select(item, keys)...)
		}
		return found
	case keys == "":
		return []*Node{n}
	}
	key, rest, _ := strings.Cut(keys, "/")
	return Select(Get(n, key), rest)
}

// ChildPath names a mapping's entry, in brackets if its key is not one word.
func ChildPath(parent *field.Path, key string) *field.Path {
	if key == "" || strings.ContainsAny(key, "./[ ") {
		return parent.Key(key)
	}
	return parent.Child(key)
}

// Scalars calls visit with the path and text of every scalar value under n.
func Scalars(n *Node, path *field.Path, visit func(path *field.Path, text string)) {
	walkPaths(n, path, func(n *Node, path *field.Path) {
		if !IsNested(n) {
			visit(path, n.Value)
		}
	})
}

// walkPaths visits n and every value under it.
func walkPaths(n *Node, path *field.Path, visit func(*Node, *field.Path)) {
	visit(n, path)
	for key, value := range Pairs(n) {
		walkPaths(value, ChildPath(path, key.Value), visit)
	}
	for i, item := range Items(n) {
		walkPaths(item, path.Index(i), visit)
	}
}

// RepeatedKeys returns a problem for each key that a mapping under n has twice.
func RepeatedKeys(n *Node) (problems []Problem) {
	// Building paths is the costly part, and nearly no tree needs them.
	if !hasRepeats(n) {
		return nil
	}
	walkPaths(n, nil, func(n *Node, path *field.Path) {
		message := "this key is repeated, and tools disagree on which one counts; keep one"
		if path == nil {
			message += ", or put --- between two objects"
		}
		for _, key := range Repeats(n) {
			problems = append(problems, Problem{Path: ChildPath(path, key.Value), Message: message})
		}
	})
	return problems
}

func hasRepeats(n *Node) bool {
	return n.Kind != yaml.ScalarNode && (Repeats(n) != nil || slices.ContainsFunc(n.Content, hasRepeats))
}

// Repeats returns the keys of a mapping that are an earlier one again.
func Repeats(n *Node) (keys []*Node) {
	seen := map[string]bool{}
	for key := range Pairs(n) {
		if seen[key.Value] && key.Kind == yaml.ScalarNode {
			keys = append(keys, key)
		}
		seen[key.Value] = true
	}
	return keys
}

// Fields are a struct's fields and those of the structs that it embeds, by their JSON names.
type Fields map[string]reflect.StructField

var fieldsByType sync.Map

// FieldsOf returns the fields of a struct type.
func FieldsOf(t reflect.Type) Fields {
	if known, ok := fieldsByType.Load(t); ok {
		return known.(Fields)
	}
	fields := Fields{}
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if name == "" && f.Anonymous && f.Type.Kind() == reflect.Struct {
			for name, inner := range FieldsOf(f.Type) {
				inner.Index = slices.Concat(f.Index, inner.Index)
				if _, shadowed := fields[name]; !shadowed {
					fields[name] = inner
				}
			}
		} else if name != "-" && f.IsExported() {
			fields[cmp.Or(name, f.Name)] = f
		}
	}
	fieldsByType.Store(t, fields)
	return fields
}

// explainUnknown says what to write in place of an unknown name under path.
func (fields Fields) explainUnknown(path *field.Path, name string) Problem {
	problem := Problem{Path: ChildPath(path, name), Message: "unknown field; check its spelling and its indentation"}
	names := slices.Sorted(maps.Keys(fields))
	if meant, ok := Nearest(name, names); ok {
		problem.Message, problem.Meant = `unknown field; did you mean "`+meant+`"?`, path.Child(meant)
	} else if len(names) <= 20 {
		problem.Message = "unknown field; the fields here are " + strings.Join(names, ", ")
	}
	return problem
}

// Nearest returns the choice that word most resembles, if any is close.
// Letter case does not count.
func Nearest(word string, choices []string) (nearest string, ok bool) {
	least := 1 + len(word)/4
	for _, choice := range choices {
		if d := Distance(word, choice); d < least || d == least && !ok {
			nearest, least, ok = choice, d, true
		}
	}
	return nearest, ok
}

// Distance counts the letters that must be added, dropped, replaced or swapped
// with a neighbour to turn one word into the other. Letter case does not count.
func Distance(a, b string) int {
	return edlib.OSADamerauLevenshteinDistance(strings.ToLower(a), strings.ToLower(b))
}
