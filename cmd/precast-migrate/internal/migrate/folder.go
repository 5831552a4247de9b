package migrate

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
	"github.com/precast-krm/precast/internal/repo"
)

// A backup is a folder with the file "cluster", and a file FOLDER/KIND_NAMESPACE_NAME@N.saved
// for the Nth version of each object. Each holds a manifest. They do not end in
// .yaml, so that no render of a folder above them puts a key into its output.
const (
	identityFile = "cluster"
	savedSuffix  = ".saved"
	partPrefix   = ".part-"
)

// backup is such a folder.
type backup struct {
	dir string
	// files has each object's versions, the latest first, and saved only that one.
	files map[krm.ID][]savedFile
	saved objects
}

type savedFile struct {
	*object
	folder, path string
	version      int
}

// openBackup reads a backup of this very cluster. If it may, it starts one in a new or empty folder.
func (m *Migration) openBackup(ctx context.Context, mayStart bool) (*backup, error) {
	dir := m.BackupDir
	system, err := m.Cluster.get(ctx, newObject(namespaceKind, namespaceKind.id("", "kube-system")))
	if err != nil {
		return nil, err
	}
	// This tells one cluster from another, whatever its address.
	identity, path := system.text("metadata", "uid"), filepath.Join(dir, identityFile)
	entries, err := os.ReadDir(dir)
	inUse := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !strings.HasPrefix(e.Name(), partPrefix) })
	if mayStart && !inUse && (err == nil || errors.Is(err, fs.ErrNotExist)) {
		if err := errors.Join(writeNew(path, identity+"\n"), os.Chmod(dir, 0o700)); err != nil {
			return nil, err
		}
	}
	recorded, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s holds no backup (%w); run `precast-migrate backup` with a new or empty folder", dir, err)
	}
	if strings.TrimSpace(string(recorded)) != identity {
		return nil, fmt.Errorf("%s is the backup of another cluster than %s; check --context, or choose another folder",
			dir, m.Cluster)
	}
	return readBackup(dir)
}

func readBackup(dir string) (*backup, error) {
	b := &backup{dir: dir, saved: objects{}, files: map[krm.ID][]savedFile{}}
	files, err := fs.Glob(os.DirFS(dir), "*/*"+savedSuffix)
	for _, file := range files {
		err = errors.Join(err, b.read(filepath.Join(dir, file)))
	}
	return b, err
}

func (b *backup) read(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	_, number, _ := strings.Cut(strings.TrimSuffix(filepath.Base(path), savedSuffix), "@")
	version, _ := strconv.Atoi(number)
	o := parseObject(text)
	if o.text("kind") == "" || o.GetName() == "" || version < 1 {
		return fmt.Errorf("%s is damaged, or is not a backup's; restore it from a copy, or move it away", path)
	}
	id := o.id()
	b.files[id] = append(b.files[id], savedFile{o, filepath.Base(filepath.Dir(path)), path, version})
	slices.SortFunc(b.files[id], func(a, b savedFile) int { return b.version - a.version })
	b.saved[id] = b.files[id][0].object
	return nil
}

// latest returns the last version of an object that matches. It may be empty.
func (b *backup) latest(id krm.ID, matches func(*object) bool) savedFile {
	for _, file := range b.files[id] {
		if matches(file.object) {
			return file
		}
	}
	return savedFile{}
}

// findKey returns the latest version that is the key of an address, or the very latest for "".
func (b *backup) findKey(place keyPlace, address string) savedFile {
	return b.latest(place.secret, func(o *object) bool {
		return address == "" || place.address(objects{place.secret: o}) == address
	})
}

// add saves the next version of an object, and reads it back.
func (b *backup) add(folder string, o *object) error {
	text := []byte(o.yaml())
	for _, entry := range o.keys("data") {
		if key, err := onionkey.Parse(o.entry(entry)); err == nil && folder == keysFolder {
			text = fmt.Appendf(text, "# The entry %s is the key of %s.\n", entry, key.Address())
		}
	}
	id, version := o.id(), 1
	if files := b.files[id]; files != nil {
		version += files[0].version
	}
	path := filepath.Join(b.dir, folder, fmt.Sprintf("%s_%s_%s@%d%s",
		strings.ToLower(id.Kind), krm.FileSafe(id.Namespace), krm.FileSafe(id.Name), version, savedSuffix))
	if err := writeNew(path, string(text)); err != nil {
		return err
	}
	return b.read(path)
}

// writeNew makes a file that only its owner can read. After a kill it is whole or absent, and it outlasts a power cut.
func writeNew(path, text string) error {
	dir := filepath.Dir(path)
	part := filepath.Join(dir, partPrefix+rand.Text())
	defer os.Remove(part)
	if err := cmp.Or(os.MkdirAll(dir, 0o700), repo.WriteNew(part, []byte(text), 0o600)); err != nil {
		return err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(os.Link(part, path), folder.Sync(), folder.Close())
}

// in returns what is saved in a folder.
func (b *backup) in(folder string) []*object {
	return slices.DeleteFunc(b.saved.sorted(), func(o *object) bool { return b.files[o.id()][0].folder != folder })
}

func (b *backup) staleCure() string { return "Run `precast-migrate backup " + b.dir + "` again" }
