package lock

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"syscall"

	"github.com/google/renameio/v2"
	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/store"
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

// WriteChangesSince makes l's changes in the file, and keeps those that other runs have made since it held old.
// It replaces the file in one step, so that no reader and no crash sees half of it.
func (l *Lock) WriteChangesSince(old *Lock) error {
	target := repo.Real(l.Path) // a symlink stays one
	// The folder is locked, since the file is replaced and may not exist.
	folder, err := os.OpenFile(filepath.Dir(target), os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX); err != nil {
		return fmt.Errorf("the folder of %s cannot be locked: %w", l.Path, err)
	}
	current, faults := Read(l.Path)
	if faults != nil {
		return fmt.Errorf("%s changed meanwhile: %w", l.Path, errors.Join(faults...))
	}
	for key := range sets.KeySet(old.entries).Union(sets.KeySet(l.entries)) {
		entry, kept := l.entries[key]
		switch {
		case l.agrees(old, key), l.agrees(current, key):
		case !current.agrees(old, key):
			return fmt.Errorf("another run changed the same entry of %s meanwhile; run this one again", l.Path)
		case kept:
			current.entries[key] = entry
		default:
			delete(current.entries, key)
		}
	}
	text, err := current.Marshal()
	if err != nil {
		return err
	}
	return renameio.WriteFile(target, text, 0o644, renameio.WithTempDir(folder.Name()))
}

// agrees reports whether two locks have the same entry for a key, or both have none.
func (l *Lock) agrees(other *Lock, key store.Request) bool {
	ours, inOurs := l.entries[key]
	theirs, inTheirs := other.entries[key]
	return inOurs == inTheirs && reflect.DeepEqual(ours, theirs)
}
