package file

import (
	"cmp"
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

// Read reads a parameters file: items with Name, Value and optionally Type,
// bare or as the AWS CLI prints them. It returns every fault that it finds.
func Read(name string) (*File, []error) {
	parser := yamltree.Parser{LargeDocuments: true}
	text, err := parser.ReadFile(name)
	if err != nil {
		return nil, []error{err}
	}
	documents, faults := parser.Parse(text)
	file := &File{name: name, records: map[store.Name][]record{}}
	var errs []error
	for _, fault := range faults {
		errs = append(errs, fault)
	}
	for _, document := range documents {
		errs = append(errs, file.add(document.Tree)...)
	}
	slices.Sort(file.paths)
	file.paths = slices.Compact(file.paths)
	return file, errs
}

// add takes an item, a list, or the CLI's wrapping of either.
func (f *File) add(n *yamltree.Node) (errs []error) {
	if yamltree.IsList(n) {
		for _, item := range n.Content {
			errs = append(errs, f.add(item)...)
		}
		return errs
	}
	if keys := yamltree.Repeats(n); keys != nil { // not quoted: in a damaged file, a key may be part of a value
		const message = `this key is repeated; keep one, and start each item with "- "`
		return []error{&yamltree.Error{Line: keys[0].Line, Message: message}}
	}
	inner := cmp.Or(yamltree.Get(n, "Parameters"), yamltree.Get(n, "Parameter"), yamltree.Get(n, "SecretValues"))
	if inner != nil {
		return f.add(inner)
	}
	if err := f.addItem(n); err != nil {
		return []error{&yamltree.Error{Line: n.Line, Message: err.Error()}}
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
	if !ok || isCutByComma(n) {
		return fmt.Errorf("YAML does not read this item's %s as one whole string; put it in quotes", key)
	}
	r.Value = secret.New(value)
	return nil
}

// isCutByComma recognises {Name: x, Value: a,b}, where b becomes a key with no value.
func isCutByComma(n *yamltree.Node) bool {
	for _, value := range yamltree.Pairs(n) {
		if n.Style&yaml.FlowStyle != 0 && yamltree.IsNull(value) && value.Value == "" {
			return true
		}
	}
	return false
}

// texts returns the items of a list, or nil for anything else.
func texts(list *yamltree.Node) (items []string) {
	if yamltree.IsList(list) {
		for _, item := range list.Content {
			items = append(items, yamltree.Text(item))
		}
	}
	return items
}
