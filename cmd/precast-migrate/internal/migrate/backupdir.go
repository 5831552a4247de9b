package migrate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/precast-krm/precast/internal/krm"
)

// A backup is a folder with the file "cluster", and a file FOLDER/KIND_NAMESPACE_NAME@N.saved
// for the Nth version of each object. Each holds a manifest. They do not end in
// .yaml, so that no render of a folder above them puts a key into its output.
const (
	identityFile = "cluster"
	savedSuffix  = ".saved"
	partPrefix   = ".part-"
)

// backup is the latest saved version of each object.
type backup struct {
	dir      string
	saved    objects
	folders  map[krm.ID]string
	versions map[krm.ID]int
}

// openBackup reads a backup of this very cluster.
func (m *Migration) openBackup(ctx context.Context, dir string) (*backup, error) {
	recorded, err := os.ReadFile(filepath.Join(dir, identityFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s holds no backup; run `precast-migrate backup %[1]s` first", dir)
	}
	if err != nil {
		return nil, err
	}
	identity, err := m.Cluster.identity(ctx)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(string(recorded)) != identity {
		return nil, fmt.Errorf("%s is the backup of another cluster than %s; check --context, or choose another folder",
			dir, m.Cluster)
	}
	return readBackup(dir)
}

func readBackup(dir string) (*backup, error) {
	b := &backup{dir: dir, saved: objects{}, folders: map[krm.ID]string{}, versions: map[krm.ID]int{}}
	files, err := fs.Glob(os.DirFS(dir), "*/*"+savedSuffix)
	for _, file := range files {
		err = errors.Join(err, b.read(file))
	}
	return b, err
}

func (b *backup) read(file string) error {
	path := filepath.Join(b.dir, file)
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	_, number, _ := strings.Cut(strings.TrimSuffix(filepath.Base(file), savedSuffix), "@")
	version, _ := strconv.Atoi(number)
	o := parseObject(text)
	if o == nil || o.GetName() == "" || version < 1 {
		return fmt.Errorf("%s is damaged, or is not a backup's; restore it from a copy, or move it away", path)
	}
	if id := o.id(); version > b.versions[id] {
		b.saved[id], b.folders[id], b.versions[id] = o, filepath.Dir(file), version
	}
	return nil
}

// createBackup opens the backup in dir, and starts one if dir is new or empty.
func (m *Migration) createBackup(ctx context.Context, dir string) (*backup, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if err := m.claimFolder(ctx, dir); err != nil {
		return nil, err
	}
	b, err := m.openBackup(ctx, dir)
	if err != nil {
		return nil, err
	}
	if err := writeNew(filepath.Join(dir, ".gitignore"), []byte("*\n")); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return b, os.Chmod(dir, 0o700)
}

// claimFolder never takes a folder that is in other use.
func (m *Migration) claimFolder(ctx context.Context, dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == identityFile }) {
		return err
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !strings.HasPrefix(e.Name(), partPrefix) }) {
		return fmt.Errorf("%s holds other files; choose a new or empty folder", dir)
	}
	identity, err := m.Cluster.identity(ctx)
	if err != nil {
		return err
	}
	return writeNew(filepath.Join(dir, identityFile), []byte(identity+"\n"))
}

// add saves the next version of an object, and returns its file.
func (b *backup) add(folder string, o *object) (string, error) {
	text, err := yaml.Marshal(o.Object)
	if err != nil {
		return "", fmt.Errorf("%s cannot be written as YAML", o)
	}
	id := o.id()
	name := fmt.Sprintf("%s_%s_%s@%d%s",
		strings.ToLower(id.Kind), krm.FileSafe(id.Namespace), krm.FileSafe(id.Name), b.versions[id]+1, savedSuffix)
	path := filepath.Join(b.dir, folder, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	return path, writeNew(path, text)
}

// writeNew makes a file that only its owner can read. It appears whole or not at all, and never replaces another.
func writeNew(path string, text []byte) error {
	part, err := os.CreateTemp(filepath.Dir(path), partPrefix)
	if err != nil {
		return err
	}
	defer os.Remove(part.Name())
	_, err = part.Write(text)
	if err = errors.Join(err, part.Sync(), part.Close()); err != nil {
		return err
	}
	return os.Link(part.Name(), path)
}

// syncFolders has the names of new files outlast a power cut, as their contents do.
func (b *backup) syncFolders() error {
	return fs.WalkDir(os.DirFS(b.dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		folder, err := os.Open(filepath.Join(b.dir, path))
		if err != nil {
			return err
		}
		return errors.Join(folder.Sync(), folder.Close())
	})
}

// in returns what is saved in a folder.
func (b *backup) in(folder string) []*object {
	return slices.DeleteFunc(b.saved.sorted(), func(o *object) bool { return b.folders[o.id()] != folder })
}
