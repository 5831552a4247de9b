package lock

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/yamltree"
)

// The file is a stored format, which docs/lock.md specifies.
const (
	formatVersion = 1
	header        = "# The versions that precast reads. Change them with `precast lock`.\n"
	timeLayout    = "2006-01-02T15:04:05.000Z"
)

type document struct {
	LockVersion int    `json:"lockVersion" yaml:"lockVersion"`
	Entries     []item `json:"entries" yaml:"entries"`
}

// item is an entry as it is written. Its first and last lines never change, so Git
// merges a change to one entry with any change to its neighbours.
type item struct {
	pinItem `json:",inline" yaml:",inline"`

	Absent  bool          `json:"absent,omitempty" yaml:"absent,omitempty"`
	Members []pinItem     `json:"members,omitempty" yaml:"members,omitempty"`
	Store   store.Service `json:"store" yaml:"store"`
	Label   string        `json:"label,omitempty" yaml:"label,omitempty"`
	Region  string        `json:"region,omitempty" yaml:"region,omitempty"`
	Role    string        `json:"role,omitempty" yaml:"role,omitempty"`
	Profile string        `json:"profile,omitempty" yaml:"profile,omitempty"`
}

type pinItem struct {
	// Name ends in a slash if it is a directory's.
	Name      string `json:"name" yaml:"name"`
	Version   int64  `json:"version,omitempty" yaml:"version,omitempty"`
	VersionID string `json:"versionId,omitempty" yaml:"versionId,omitempty"`
	Modified  string `json:"modified,omitempty" yaml:"modified,omitempty"`
}

// Marshal returns the file's text, which is the same for the same entries.
func (l *Lock) Marshal() ([]byte, error) {
	d := document{LockVersion: formatVersion, Entries: []item{}}
	for key, entry := range l.entries {
		d.Entries = append(d.Entries, itemOf(key, entry))
	}
	slices.SortFunc(d.Entries, func(a, b item) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Store, b.Store), cmp.Compare(a.Label, b.Label),
			cmp.Compare(a.Region, b.Region), cmp.Compare(a.Role, b.Role), cmp.Compare(a.Profile, b.Profile))
	})
	text := bytes.NewBufferString(header)
	encoder := yaml.NewEncoder(text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	err := cmp.Or(encoder.Encode(d), encoder.Close())
	return text.Bytes(), err
}

func itemOf(key store.Request, entry Entry) item {
	it := item{
		pinItem: pinItemOf(key.Name, entry.Pin), Absent: entry.IsAbsent(),
		Store: key.Name.Service(), Label: key.Name.Label(), Region: key.Region, Role: key.Role, Profile: key.Profile,
	}
	if key.Directory {
		it.Name = key.Name.AsParent()
	}
	for _, path := range slices.Sorted(maps.Keys(entry.Members)) {
		it.Members = append(it.Members, pinItemOf(store.FromPath(path), entry.Members[path]))
	}
	return it
}

func pinItemOf(name store.Name, pin Pin) pinItem {
	it := pinItem{Name: name.Unversioned().String()}
	if name.IsSecret() {
		it.VersionID = pin.Version
	} else {
		it.Version, _ = strconv.ParseInt(pin.Version, 10, 64) // an absent parameter has none
	}
	if !pin.Modified.IsZero() {
		it.Modified = pin.Modified.Format(timeLayout)
	}
	return it
}

const restoreCure = "restore the file from Git, and change it only with `precast lock`"

// Read reads a lock file, and joins every fault that it finds. A file that does not exist is an empty lock.
func Read(path string) (*Lock, error) {
	text, err := new(yamltree.Parser).ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return Parse(path, text)
}

// Parse is [Read] for a file's text. Whoever may commit can write that, so it trusts none of it.
func Parse(path string, text []byte) (*Lock, error) {
	tree, err := parseDocument(text)
	if err != nil {
		return nil, err
	}
	var d document
	var faults []error
	finder := yamltree.Finder{}
	for _, problem := range append(yamltree.RepeatedKeys(tree), yamltree.Decode(tree, &d)...) {
		line, _ := finder.Find(tree, problem.Path.String())
		faults = append(faults, &yamltree.Error{Line: line, Message: problem.Path.String() + ": " + problem.Message})
	}
	if faults != nil {
		return nil, errors.Join(faults...)
	}
	l, written := &Lock{Path: path, entries: entries{}}, yamltree.Get(tree, "entries")
	for i, it := range d.Entries {
		if err := l.add(it); err != nil {
			faults = append(faults, &yamltree.Error{Line: written.Content[i].Line, Message: err.Error()})
		}
	}
	if faults != nil {
		return nil, errors.Join(faults...)
	}
	l.read = maps.Clone(l.entries)
	return l, nil
}

// parseDocument returns the tree of a lock in this release's format. An empty file has no entries.
func parseDocument(text []byte) (*yamltree.Node, error) {
	if before, _, found := bytes.Cut(text, []byte("\n<<<<<<< ")); found {
		return nil, &yamltree.Error{
			Line:    bytes.Count(before, []byte("\n")) + 2,
			Message: "this is a merge conflict; take either side's file, and run `precast lock`",
		}
	}
	documents, err := new(yamltree.Parser).Parse(text)
	switch {
	case err != nil:
		return nil, err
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
		return nil, errors.New("this has no lockVersion, so it is not a lock; correct ssm.lockFile")
	}
	return nil, fmt.Errorf("this precast reads only lockVersion %d; upgrade it", formatVersion)
}

func (l *Lock) add(it item) error {
	key, isKey := it.key()
	entry, isEntry := it.entry(key)
	if !isKey || !isEntry {
		return errors.New("this entry is not one that precast writes; " + restoreCure)
	}
	if _, taken := l.entries[key]; taken {
		return fmt.Errorf("%s is locked twice, as after a merge; keep one entry", describe(key))
	}
	l.entries[key] = entry
	return nil
}

func (it item) key() (key store.Request, valid bool) {
	var err error
	switch {
	case it.Store == store.SecretsManager:
		key.Name, err = store.ParseSecretName(it.Name)
		if err == nil && it.Label != "" {
			key.Name, err = key.Name.AtStage(it.Label)
		}
	case strings.HasSuffix(it.Name, "/"):
		key.Name, err = store.ParsePath(it.Name)
		key.Directory = true
	default:
		key.Name, err = store.ParseName(strings.TrimSuffix(it.Name+":"+it.Label, ":"))
	}
	valid = err == nil && key.Name.Service() == it.Store && key.Name.Label() == it.Label && Applies(key)
	key.Access = store.Access{Region: it.Region, Profile: it.Profile, Role: it.Role}
	// Text that could pass for something else stays out of messages and pull requests.
	return keyOf(key), valid &&
		(it.Region == "" || store.CheckRegion(it.Region) == nil) &&
		(it.Role == "" || store.CheckRole(it.Role) == nil) &&
		(it.Profile == "" || store.CheckProfile(it.Profile) == nil)
}

// entry takes just one of absence, a version and members.
func (it item) entry(key store.Request) (entry Entry, valid bool) {
	unpinned := it.pinItem == pinItem{Name: it.Name}
	if it.Absent {
		return Entry{}, unpinned && it.Members == nil && !key.Directory
	}
	if !key.Directory {
		entry.Pin, valid = it.pin(key.Name)
		return entry, valid && it.Members == nil
	}
	entry.Members = map[string]Pin{}
	for _, member := range it.Members {
		// Only plain names under the path, so that a lock can make a Secret read nothing else.
		name, err := store.ParseName(member.Name)
		entry.Members[member.Name], valid = member.pin(name)
		if !valid || err != nil || name.Path() != member.Name || !key.Name.Holds(member.Name) {
			return Entry{}, false
		}
	}
	return entry, unpinned && len(it.Members) > 0 && len(it.Members) == len(entry.Members)
}

func (it pinItem) pin(name store.Name) (pin Pin, valid bool) {
	modified, err := time.Parse(time.RFC3339, it.Modified)
	pin = Pin{cmp.Or(it.VersionID, strconv.FormatInt(it.Version, 10)), rounded(modified)}
	isTime := it.Modified == "" || err == nil && pin.Modified.Year() >= 1970 && pin.Modified.Year() <= 9999
	return pin, isTime && name.AllowsVersion(pin.Version) && (it.VersionID == "" || it.Version == 0)
}
