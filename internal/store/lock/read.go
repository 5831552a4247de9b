package lock

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/yamltree"
)

const restoreCure = "restore the file from Git, and change it only with `precast lock`"

// Read reads a lock file, and returns every fault that it finds. A file that does not exist is an empty lock.
func Read(path string) (*Lock, []error) {
	text, err := new(yamltree.Parser).ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, []error{err}
	}
	return Parse(path, text)
}

// Parse is [Read] for a file's text. Whoever may commit can write that, so it trusts none of it.
func Parse(path string, text []byte) (*Lock, []error) {
	l := &Lock{Path: path, entries: map[store.Request]Entry{}}
	tree, fault := parseDocument(text)
	if fault != nil {
		return nil, []error{fault}
	}
	var d document
	var faults []error
	finder := yamltree.Finder{}
	for _, problem := range append(yamltree.RepeatedKeys(tree), yamltree.Decode(tree, &d)...) {
		line, _ := finder.Find(tree, problem.Path.String())
		faults = append(faults, &yamltree.Error{Line: line, Message: problem.Path.String() + ": " + problem.Message})
	}
	if faults != nil {
		return nil, faults
	}
	for i, it := range d.Entries {
		if err := l.add(it); err != nil {
			line := yamltree.Get(tree, "entries").Content[i].Line
			faults = append(faults, &yamltree.Error{Line: line, Message: err.Error()})
		}
	}
	if faults != nil {
		return nil, faults
	}
	return l, nil
}

// parseDocument returns the tree of a lock in this release's format. An empty file has no entries.
func parseDocument(text []byte) (*yamltree.Node, *yamltree.Error) {
	if before, _, found := bytes.Cut(text, []byte("\n<<<<<<< ")); found {
		return nil, &yamltree.Error{
			Line:    bytes.Count(before, []byte("\n")) + 2,
			Message: "this is a merge conflict; take either side's file, and run `precast lock`",
		}
	}
	documents, faults := (&yamltree.Parser{LargeDocuments: true}).Parse(text)
	switch {
	case len(faults) > 0:
		return nil, faults[0]
	case len(documents) == 0:
		return yamltree.NewMapping(), nil
	case len(documents) > 1:
		return nil, &yamltree.Error{Line: documents[1].Line, Message: "a lock is one document; " + restoreCure}
	}
	tree := documents[0].Tree
	switch yamltree.Text(tree, "lockVersion") {
	case strconv.Itoa(formatVersion):
		return tree, nil
	case "":
		return nil, &yamltree.Error{Message: "this has no lockVersion, so it is not a lock; correct ssm.lockFile"}
	}
	return nil, &yamltree.Error{Message: fmt.Sprintf("this precast reads only lockVersion %d; upgrade it", formatVersion)}
}

func (l *Lock) add(it item) error {
	key, err := it.key()
	if err != nil {
		return err
	}
	if _, taken := l.entries[key]; taken {
		return fmt.Errorf("%s is locked twice, as after a merge; keep one entry", describe(key))
	}
	l.entries[key], err = it.entry(key)
	if err != nil {
		return fmt.Errorf("%s %w; %s", describe(key), err, restoreCure)
	}
	return nil
}

func (it item) key() (store.Request, error) {
	key := store.Request{Access: store.Access{Region: it.Region, Profile: it.Profile, Role: it.Role}}
	var err error
	switch it.Store {
	case store.SecretsManager:
		key.Name, err = store.ParseSecretName(it.Name)
		if err == nil && it.Label != "" {
			key.Name, err = key.Name.AtStage(it.Label)
		}
	case store.ParameterStore:
		key.Directory = strings.HasSuffix(it.Name, "/")
		key.Name, err = it.parameterName(key.Directory)
	default:
		err = fmt.Errorf("the store is unknown; use %s or %s", store.ParameterStore, store.SecretsManager)
	}
	return keyOf(key), cmp.Or(err, checkAccess(key.Access))
}

// checkAccess keeps text that could pass for something else out of messages and pull requests.
func checkAccess(access store.Access) (err error) {
	if access.Region != "" {
		err = store.CheckRegion(access.Region)
	}
	if access.Role != "" {
		err = cmp.Or(err, store.CheckRole(access.Role))
	}
	if access.Profile != "" {
		err = cmp.Or(err, store.CheckProfile(access.Profile))
	}
	return err
}

func (it item) parameterName(directory bool) (store.Name, error) {
	parse := store.ParseName
	if directory {
		parse = store.ParsePath
	}
	name, err := parse(it.Name)
	if name.Selector() != "" || it.Label != "" && (directory || !store.IsLabel(it.Label)) {
		return name, errors.New("the name or the label is not one that precast writes; " + restoreCure)
	}
	return name.At(it.Label), err
}

func (it item) entry(key store.Request) (Entry, error) {
	unpinned := it.pinItem == pinItem{Name: it.Name}
	switch {
	case key.Directory && unpinned && !it.Absent && len(it.Members) > 0:
		members, err := it.members(key.Name)
		return Entry{Members: members}, err
	case key.Directory:
		return Entry{}, errors.New("needs members, and nothing else")
	case it.Members != nil:
		return Entry{}, errors.New("has members, but is no path")
	case it.Absent && unpinned:
		return Entry{}, nil
	case it.Absent:
		return Entry{}, errors.New("is both absent and locked to a version")
	}
	pin, err := it.pin(key.Name)
	return Entry{Pin: pin}, err
}

// members takes only plain names under the path, so that a lock can make a Secret read nothing else.
func (it item) members(directory store.Name) (map[string]Pin, error) {
	members := map[string]Pin{}
	for _, member := range it.Members {
		name, err := store.ParseName(member.Name)
		if err != nil || name.Path() != member.Name || !directory.Holds(member.Name) {
			return nil, errors.New("has a member that is not a plain name under that path")
		}
		if _, taken := members[member.Name]; taken {
			return nil, fmt.Errorf("has the member %s twice", member.Name)
		}
		if members[member.Name], err = member.pin(name); err != nil {
			return nil, fmt.Errorf("has the member %s, which %w", member.Name, err)
		}
	}
	return members, nil
}

func (it pinItem) pin(name store.Name) (Pin, error) {
	pin := Pin{Version: cmp.Or(it.VersionID, strconv.FormatInt(it.Version, 10))}
	if !isVersionOf(name, pin.Version) || it.VersionID != "" && it.Version != 0 {
		return pin, errors.New("lacks a valid version")
	}
	if it.Modified == "" {
		return pin, nil
	}
	modified, err := time.Parse(time.RFC3339, it.Modified)
	pin.Modified = rounded(modified)
	if err != nil || pin.Modified.Year() < 1970 || pin.Modified.Year() > 9999 {
		return pin, errors.New("has a time that is not one such as 2026-01-31T23:59:00.000Z")
	}
	return pin, nil
}

func isVersionOf(name store.Name, version string) bool {
	if !name.IsSecret() {
		return store.IsVersion(version)
	}
	_, err := name.AtVersionID(version)
	return err == nil
}
