// Package file reads parameters from a file that stands in for AWS.
package file

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/yamltree"
)

// File is a parameters file. Profiles and roles mean nothing to it.
type File struct {
	name string
	// records are by plain name. A secret's are also under its whole ARN.
	records map[store.Name][]record
	// paths are those of the parameters, sorted.
	paths []string
}

// record is one version of a parameter. All but Parameter may be empty.
type record struct {
	store.Parameter
	// name is the ARN, if the item has one.
	name store.Name
	// rank is higher for a later version, and 0 if the item does not say.
	rank   int64
	labels []string
	// pinned says that it was asked for by selector, so may not be the latest.
	pinned bool
	line   int
}

// Fetch implements [store.Source].
func (f *File) Fetch(_ context.Context, requests []store.Request) map[store.Request]store.Result {
	results := make(map[store.Request]store.Result, len(requests))
	for _, request := range requests {
		results[request] = f.read(request)
	}
	return results
}

func (f *File) read(request store.Request) store.Result {
	if request.Directory {
		return f.readDirectory(request)
	}
	name := request.Name
	// A secret's whole ARN has six characters after its name.
	records := f.records[name.Unversioned()]
	if records == nil {
		records = f.records[name.Plain()]
	}
	matches := slices.DeleteFunc(slices.Clone(records), func(r record) bool {
		return !r.isIn(request) || !r.isSelectedBy(name)
	})
	if len(matches) > 0 {
		return f.latest(matches)
	}
	if len(records) == 0 {
		return store.Result{Err: store.Errorf(store.ErrMissing, "%s is not in %s; add it, or correct the name",
			name.Describe(), f.name)}
	}
	fields := "Version, Labels"
	if name.IsSecret() {
		fields = "VersionId, VersionStages"
	}
	return store.Result{Err: fmt.Errorf("%s has %s, but only for another version, label or region than %s; "+
		"add an item with that %s or ARN", f.name, name.Path(), name, fields)}
}

func (f *File) readDirectory(request store.Request) store.Result {
	var all store.Result
	first, _ := slices.BinarySearch(f.paths, request.Name.AsParent())
	for _, path := range f.paths[first:] {
		if !request.Name.Holds(path) {
			break
		}
		result := f.read(store.Request{Access: request.Access, Name: store.FromPath(path)})
		if result.Err != nil {
			return result
		}
		all.Parameters = append(all.Parameters, result.Parameters...)
	}
	if all.Parameters == nil {
		all.Err = fmt.Errorf("no parameter in %s lies under %s; add one, or correct the path", f.name, request.Name)
	}
	return all
}

// isIn is true unless the record's ARN and the request name different places.
func (r record) isIn(request store.Request) bool {
	owner, region := r.name.Owner(), r.name.Region()
	return owner == "" || cmp.Or(request.Name.Owner(), owner) == owner && cmp.Or(request.Region, region) == region
}

func (r record) isSelectedBy(name store.Name) bool {
	if name.Selector() == "" {
		return !r.pinned
	}
	return cmp.Or(name.Version(), r.Version) == r.Version &&
		(name.Label() == "" || slices.Contains(r.labels, name.Label()))
}

// latest picks the highest version. Where versions cannot decide between two
// values, it fails rather than guess.
func (f *File) latest(matches []record) store.Result {
	best := slices.MaxFunc(matches, func(a, b record) int { return cmp.Compare(a.rank, b.rank) })
	for _, other := range matches {
		older := other.name.Owner() == best.name.Owner() && 0 < other.rank && other.rank < best.rank
		if !older && !other.Value.Equal(best.Value) {
			return store.Result{Err: fmt.Errorf("%s gives %s two values, on lines %d and %d; "+
				"remove one, or tell them apart by Version or region",
				f.name, best.Path, min(best.line, other.line), max(best.line, other.line))}
		}
	}
	return store.Result{Parameters: []store.Parameter{best.Parameter}}
}

// Read reads a parameters file: items with Name, Value and optionally Type,
// bare or as the AWS CLI prints them. The error joins every fault that it finds.
func Read(name string) (*File, error) {
	parser := yamltree.Parser{LargeDocuments: true}
	text, readErr := parser.ReadFile(name)
	documents, err := parser.Parse(text)
	file := &File{name: name, records: map[store.Name][]record{}}
	items := yamltree.NewList()
	for _, document := range documents {
		items.Content = append(items.Content, document.Tree)
	}
	err = errors.Join(err, file.add(items))
	file.paths = slices.Compact(slices.Sorted(slices.Values(file.paths)))
	return file, cmp.Or(readErr, err)
}

// add takes an item, a list, or the CLI's wrapping of either.
func (f *File) add(n *yamltree.Node) error {
	if yamltree.IsList(n) {
		errs := make([]error, len(n.Content))
		for i, item := range n.Content {
			errs[i] = f.add(item)
		}
		return errors.Join(errs...)
	}
	if keys := yamltree.Repeats(n); keys != nil { // not quoted: in a damaged file, a key may be part of a value
		const message = `this key is repeated; keep one, and start each item with "- "`
		return &yamltree.Error{Line: keys[0].Line, Message: message}
	}
	inner := cmp.Or(yamltree.Get(n, "Parameters"), yamltree.Get(n, "Parameter"), yamltree.Get(n, "SecretValues"))
	if inner != nil {
		return f.add(inner)
	}
	if err := f.addItem(n); err != nil {
		return &yamltree.Error{Line: n.Line, Message: err.Error()}
	}
	return nil
}

func (f *File) addItem(n *yamltree.Node) error {
	parse, read := store.ParseName, (*record).readParameter
	if yamltree.Get(n, "SecretString") != nil || yamltree.Get(n, "SecretBinary") != nil {
		parse, read = store.ParseSecretName, (*record).readSecret
	} else if yamltree.Get(n, "Name") == nil || yamltree.Get(n, "Value") == nil {
		return errors.New("a parameter needs Name and Value; write a list of {Name, Type, Value}, " +
			"or save what `aws ssm get-parameters-by-path --with-decryption` prints")
	}
	name, nameErr := parse(yamltree.Text(n, "Name"))
	arn, arnErr := parse(cmp.Or(yamltree.Text(n, "ARN"), yamltree.Text(n, "Name")))
	r := record{Parameter: store.Parameter{Path: name.Path()}, name: arn, line: n.Line}
	err := cmp.Or(nameErr, arnErr, read(&r, n, name))
	if err != nil {
		return err
	}
	f.records[name.Plain()] = append(f.records[name.Plain()], r)
	if !name.IsSecret() {
		f.paths = append(f.paths, r.Path)
	} else if arn != name.Plain() {
		f.records[arn] = append(f.records[arn], r)
	}
	return nil
}

// kmsCiphertextStart is how KMS ciphertext begins, in base64.
const kmsCiphertextStart = "AQICAH"

func (r *record) readParameter(n *yamltree.Node, name store.Name) error {
	if selector := strings.TrimPrefix(yamltree.Text(n, "Selector"), ":"); selector != "" {
		name = name.At(selector)
	}
	r.pinned, r.labels = name.Selector() != "", append(texts(yamltree.Get(n, "Labels")), name.Label())
	r.Type, r.Version = store.Type(yamltree.Text(n, "Type")), cmp.Or(yamltree.Text(n, "Version"), name.Version())
	r.rank, _ = strconv.ParseInt(r.Version, 10, 64)
	err := r.readValue(n, "Value")
	switch {
	case !slices.Contains([]store.Type{store.Untyped, store.String, store.StringList, store.SecureString}, r.Type):
		return errors.New("this item's Type is unknown; use String, StringList or SecureString")
	case r.Type == store.SecureString && strings.HasPrefix(r.Value.Reveal(), kmsCiphertextStart):
		return errors.New("this item's Value is still KMS ciphertext; save the file again with --with-decryption")
	case r.Version != "" && !store.IsVersion(r.Version):
		return errors.New("this item's Version is not a number from 1; correct it")
	}
	return err
}

// readSecret takes an item as `aws secretsmanager get-secret-value` prints it.
func (r *record) readSecret(n *yamltree.Node, name store.Name) error {
	r.Type, r.Version = store.Secret, yamltree.Text(n, "VersionId")
	if _, err := name.AtVersionID(r.Version); err != nil && r.Version != "" {
		return err
	}
	// An item without staging labels is the current version, unless another item says that it is.
	r.rank, r.labels = 2, texts(yamltree.Get(n, "VersionStages"))
	if r.labels == nil {
		r.rank, r.labels = 1, []string{store.CurrentStage}
	}
	r.pinned = !slices.Contains(r.labels, store.CurrentStage)
	if yamltree.Get(n, "SecretBinary") == nil {
		return r.readValue(n, "SecretString")
	}
	if yamltree.Get(n, "SecretString") != nil {
		return errors.New("this item has both SecretString and SecretBinary; keep one")
	}
	readErr := r.readValue(n, "SecretBinary")
	decoded, err := base64.StdEncoding.DecodeString(r.Value.Reveal())
	if err != nil {
		return errors.New("this item's SecretBinary is not base64; encode it, or use SecretString")
	}
	r.Value = secret.New(decoded)
	return readErr
}

func (r *record) readValue(n *yamltree.Node, key string) error {
	value, ok := yamltree.Verbatim(yamltree.Get(n, key))
	// In {Name: x, Value: a,b}, b becomes a key with no value.
	for _, other := range yamltree.Pairs(n) {
		if n.Style&yaml.FlowStyle != 0 && yamltree.IsNull(other) && other.Value == "" {
			ok = false
		}
	}
	if !ok {
		return fmt.Errorf("YAML does not read this item's %s as one whole string; put it in quotes", key)
	}
	r.Value = secret.New(value)
	return nil
}

// texts returns the items of a list, or nil for anything else.
func texts(list *yamltree.Node) (items []string) {
	for _, item := range yamltree.Items(list) {
		items = append(items, yamltree.Text(item))
	}
	return items
}
