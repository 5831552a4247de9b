package file

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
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
	file := &File{name: name, byPath: map[string][]record{}, secrets: map[string][]record{}}
	for _, document := range documents {
		faults = append(faults, file.add(document.Tree)...)
	}
	var errs []error
	for _, fault := range faults {
		errs = append(errs, fault)
	}
	file.paths = slices.Sorted(maps.Keys(file.byPath))
	return file, errs
}

// add takes an item, a list, or the CLI's wrapping of either.
func (f *File) add(n *yamltree.Node) (faults []*yamltree.Error) {
	if yamltree.IsList(n) {
		for _, item := range n.Content {
			faults = append(faults, f.add(item)...)
		}
		return faults
	}
	if line := repeatedKey(n); line > 0 {
		return []*yamltree.Error{{Line: line, Message: `this key is repeated; keep one, and start each item with "- "`}}
	}
	for _, wrapping := range []string{"Parameters", "Parameter", "SecretValues"} {
		if inner := yamltree.Get(n, wrapping); inner != nil {
			return f.add(inner)
		}
	}
	addItem := f.addParameter
	if isSecret(n) {
		addItem = f.addSecret
	}
	if err := addItem(n); err != nil {
		return []*yamltree.Error{{Line: n.Line, Message: err.Error()}}
	}
	return nil
}

// repeatedKey returns the line of a key that a mapping has twice, or 0. It does
// not return the key, which in a damaged file may be part of a value.
func repeatedKey(n *yamltree.Node) int {
	seen := map[string]bool{}
	for key := range yamltree.Pairs(n) {
		if seen[key.Value] {
			return key.Line
		}
		seen[key.Value] = true
	}
	return 0
}

func (f *File) addParameter(n *yamltree.Node) error {
	if yamltree.Get(n, "Name") == nil || yamltree.Get(n, "Value") == nil {
		return errors.New("a parameter needs Name and Value; write a list of {Name, Type, Value}, " +
			"or save what `aws ssm get-parameters-by-path --with-decryption` prints")
	}
	name, err := store.ParseName(yamltree.Text(n, "Name"))
	if err != nil {
		return err
	}
	value, err := readValue(n, "Value")
	if err != nil {
		return err
	}
	r := record{Parameter: store.Parameter{Path: name.Path(), Value: value}, name: name, line: n.Line}
	if arn := yamltree.Text(n, "ARN"); arn != "" {
		r.name, err = store.ParseName(arn)
	}
	if err := cmp.Or(r.readType(n), err, r.readVersions(n, name)); err != nil {
		return err
	}
	f.byPath[r.Path] = append(f.byPath[r.Path], r)
	return nil
}

func readValue(n *yamltree.Node, key string) (secret.Value, error) {
	value, ok := yamltree.Verbatim(yamltree.Get(n, key))
	if !ok || isCutByComma(n) {
		return secret.Value{}, fmt.Errorf("YAML does not read this item's %s as one whole string; put it in quotes", key)
	}
	return secret.New(value), nil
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

// kmsCiphertextStart is how KMS ciphertext begins, in base64.
const kmsCiphertextStart = "AQICAH"

func (r *record) readType(n *yamltree.Node) error {
	r.Type = store.Type(yamltree.Text(n, "Type"))
	switch {
	case !slices.Contains([]store.Type{store.Untyped, store.String, store.StringList, store.SecureString}, r.Type):
		return errors.New("this item's Type is unknown; use String, StringList or SecureString")
	case r.Type == store.SecureString && strings.HasPrefix(r.Value.Reveal(), kmsCiphertextStart):
		return errors.New("this item's Value is still KMS ciphertext; save the file again with --with-decryption")
	}
	return nil
}

func (r *record) readVersions(n *yamltree.Node, name store.Name) error {
	if selector := strings.TrimPrefix(yamltree.Text(n, "Selector"), ":"); selector != "" {
		name = name.At(selector)
	}
	r.pinned = name.Selector() != ""
	r.labels = append(texts(yamltree.Get(n, "Labels")), name.Label())
	r.Version = cmp.Or(yamltree.Text(n, "Version"), name.Version())
	if r.Version != "" && !store.IsVersion(r.Version) {
		return errors.New("this item's Version is not a number from 1; correct it")
	}
	r.rank, _ = strconv.ParseInt(r.Version, 10, 64)
	return nil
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

// isSecret reports whether an item stands in for Secrets Manager.
func isSecret(n *yamltree.Node) bool {
	return yamltree.Get(n, "SecretString") != nil || yamltree.Get(n, "SecretBinary") != nil
}

// addSecret takes an item as `aws secretsmanager get-secret-value` prints it.
func (f *File) addSecret(n *yamltree.Node) error {
	name, err := store.ParseSecretName(yamltree.Text(n, "Name"))
	if err != nil {
		return err
	}
	value, err := readSecretValue(n)
	if err != nil {
		return err
	}
	r := record{name: name, line: n.Line, labels: texts(yamltree.Get(n, "VersionStages"))}
	r.Parameter = store.Parameter{Path: name.Path(), Type: store.Secret, Value: value}
	r.Version = yamltree.Text(n, "VersionId")
	if _, err := name.AtVersionID(r.Version); err != nil && r.Version != "" {
		return err
	}
	// An item without staging labels is the current version, unless another item says that it is.
	r.rank = 2
	if r.labels == nil {
		r.rank, r.labels = 1, []string{store.CurrentStage}
	}
	r.pinned = !slices.Contains(r.labels, store.CurrentStage)
	if arn := yamltree.Text(n, "ARN"); arn != "" {
		if r.name, err = store.ParseSecretName(arn); err != nil {
			return err
		}
		f.secrets[arn] = append(f.secrets[arn], r)
	}
	f.secrets[r.Path] = append(f.secrets[r.Path], r)
	return nil
}

func readSecretValue(n *yamltree.Node) (secret.Value, error) {
	if yamltree.Get(n, "SecretBinary") == nil {
		return readValue(n, "SecretString")
	}
	if yamltree.Get(n, "SecretString") != nil {
		return secret.Value{}, errors.New("this item has both SecretString and SecretBinary; keep one")
	}
	encoded, err := readValue(n, "SecretBinary")
	if err != nil {
		return secret.Value{}, err
	}
	decoded, err := base64.StdEncoding.DecodeString(encoded.Reveal())
	if err != nil {
		return secret.Value{}, errors.New("this item's SecretBinary is not base64; encode it, or use SecretString")
	}
	return secret.New(string(decoded)), nil
}
