package migrate

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/functions/onion/keygen"
	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
	"github.com/precast-krm/precast/internal/repo"
)

// The folders of a backup. Each operator's own objects are in one with its name.
const (
	keysFolder     = "keys"
	secretsFolder  = "secrets"
	parentsFolder  = "parents"
	childrenFolder = "children"
	sharedFolder   = "shared"
)

// item is an object as a backup holds it.
type item struct {
	folder string
	*object
}

// Backup adds to dir all that a rollback needs and dir lacks. With a prefix, it
// also stores each key in Parameter Store.
func (m *Migration) Backup(ctx context.Context, dir, prefix string) error {
	s, err := m.survey(ctx)
	if err != nil {
		return err
	}
	b, err := m.openBackup(ctx, dir, true)
	if err != nil {
		return err
	}
	if err := writeNew(filepath.Join(dir, ".gitignore"), "*\n"); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	missing := b.lacks(s.objectsToBackUp())
	for i, it := range missing {
		m.logf("[%d/%d] %s", i+1, len(missing), it)
		if err := b.add(it.folder, it.object); err != nil {
			return err
		}
	}
	c := checker{s, new(findings)}
	for _, f := range s.families(s.operators()...) {
		if f.hasKey() && f.parent != nil {
			m.checkSavedKey(ctx, c, f, b, prefix)
		}
	}
	return m.finish(c.findings, fmt.Sprintf("Saved %s. %s holds keys in the clear: copy it to a safe place.",
		count(len(missing), "object"), dir))
}

// checkSavedKey derives the address from the key as it was read back from the disk.
func (m *Migration) checkSavedKey(ctx context.Context, c checker, f *family, b *backup, prefix string) {
	place := keyPlaceOf(f.parent)
	key, err := c.keyOf(f.parent)
	address := cmp.Or(c.servedAddress(f.parent), place.address(c.live))
	file := b.findKey(place, address)
	switch {
	case file.object == nil || address == "":
		c.block("KeyUnusable", f.id, cmp.Or(err, errors.New("its key was not saved whole")).Error(), keyCure)
	case err != nil:
		c.block("KeyUnusable", f.id, err.Error(), "Its key is in "+file.path+". Run `kubectl replace --force -f` on that")
	default:
		m.printf("%s: the key of %s is in %s", f.id, address, file.path)
		if prefix != "" {
			m.storeKey(ctx, f.id, key, path.Join("/", prefix, f.id.Namespace, f.id.Name), c.findings)
		}
	}
}

func (m *Migration) storeKey(ctx context.Context, parent krm.ID, key onionkey.Key, parameter string, found *findings) {
	options := keygen.Options{
		Name: parent.Name, ConfigFile: m.Render.ConfigFile, Parameter: parameter,
		Import: "-", Stdin: bytes.NewReader(key.File()),
	}
	options.Flags.Namespace = parent.Namespace
	findings := keygen.Run(ctx, options).Findings
	if i := slices.IndexFunc(findings, func(f krm.Finding) bool { return f.Severity == krm.Error }); i >= 0 {
		found.block("KeyNotStored", parent, findings[i].Message, "The key is in the folder, but not in "+parameter)
		return
	}
	m.printf("%s: the key is in the parameter %s", parent, parameter)
}

// objectsToBackUp returns what a backup of the cluster holds as it is now.
func (s *survey) objectsToBackUp() (items []item) {
	seen := map[*object]bool{nil: true}
	add := func(folder string, list ...*object) {
		for _, o := range list {
			if !seen[o] {
				seen[o] = true
				items = append(items, item{folder, savedForm(o)})
			}
		}
	}
	if s.scope.has(torController) {
		add(keysFolder, s.keys()...)
	}
	for _, f := range s.families(s.operators()...) {
		if f.kind == secretKind {
			add(secretsFolder, f.parent)
			continue
		}
		add(parentsFolder, f.parent)
		add(secretsFolder, s.admitted(f))
		for _, client := range listedClients(f.parent) {
			add(secretsFolder, s.live[client.id])
		}
		// Once a child is precast's, the saved one is what verify compares it with.
		add(childrenFolder, slices.DeleteFunc(slices.Clone(f.children), func(child *object) bool {
			return child.is(onionKind) || isMarked(child)
		})...)
	}
	for _, op := range s.operators() {
		for _, deployment := range s.deployments[op] {
			add(op.name, s.installation(op, deployment)...)
		}
	}
	add(sharedFolder, s.shared()...)
	return items
}

// keys includes a Tor's control password, and the keys that no service uses: that may be a slip.
func (s *survey) keys() []*object {
	keys := s.live.secretsOfType(onionkey.SecretType)
	for _, f := range s.families(torController) {
		mounted, _ := mountedKey(f.deployment())
		keys = append(append(keys, s.live[mounted.secret]), s.ownedKeys(f)...)
		if f.parent != nil {
			keys = append(keys, s.live[keyPlaceOf(f.parent).secret])
		}
	}
	return keys
}

// savedForm drops what ties an object to its cluster. With a stale owner
// reference, a restored key would be collected at once.
func savedForm(live *object) *object {
	o := live.clone()
	o.Object["metadata"] = newObject(live.kind(), live.id()).field("metadata")
	o.SetLabels(live.GetLabels())
	o.SetAnnotations(live.GetAnnotations())
	dropCopies(o)
	o.remove("status")
	if o.is(deploymentKind) && o.label(api.GatewayLabel) != "" {
		o.remove("spec", "replicas") // They are the autoscaler's, and would outdate every backup.
	} else if o.is(deploymentKind) {
		scaleUp(o)
	}
	return o
}

func dropCopies(o *object) {
	for _, key := range host.CopyAnnotations {
		o.remove("metadata", "annotations", key)
	}
}

func (b *backup) lacks(wanted []item) []item {
	return slices.DeleteFunc(wanted, func(it item) bool {
		saved := b.saved[it.id()]
		// The first CRD is the operator's, and a later one precast's.
		return saved != nil && (it.is(crdKind) || reflect.DeepEqual(comparableFields(saved), comparableFields(it.object)))
	})
}

// comparableFields leaves out the metadata, which a handover changes.
func comparableFields(o *object) map[string]any {
	fields := maps.Clone(o.Object)
	fields["metadata"] = o.label(api.HijackLabel)
	if o.is(namespaceKind) {
		fields["metadata"] = o.GetLabels()
	}
	return fields
}

func (b *backup) staleCure() string { return "Run `precast-migrate backup " + b.dir + "` again" }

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
	path    string
	version int
}

// openBackup reads a backup of this very cluster. If it may, it starts one in a new or empty folder.
func (m *Migration) openBackup(ctx context.Context, dir string, mayStart bool) (*backup, error) {
	system, err := m.Cluster.get(ctx, newObject(namespaceKind, namespaceKind.id("", "kube-system")))
	if err != nil {
		return nil, err
	}
	// This tells one cluster from another, whatever its address.
	identity, path := system.text("metadata", "uid"), filepath.Join(dir, identityFile)
	entries, _ := os.ReadDir(dir) // A write says what is wrong with it.
	inUse := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !strings.HasPrefix(e.Name(), partPrefix) })
	if mayStart && !inUse {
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
	b.files[id] = append(b.files[id], savedFile{o, path, version})
	slices.SortFunc(b.files[id], func(a, b savedFile) int { return b.version - a.version })
	b.saved[id] = b.files[id][0].object
	return nil
}

// findKey returns the latest version that is the key of an address, or the very latest for "". It may be empty.
func (b *backup) findKey(place keyPlace, address string) savedFile {
	for _, file := range b.files[place.secret] {
		if address == "" || place.address(objects{place.secret: file.object}) == address {
			return file
		}
	}
	return savedFile{}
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
	return slices.DeleteFunc(b.saved.sorted(), func(o *object) bool {
		return filepath.Base(filepath.Dir(b.files[o.id()][0].path)) != folder
	})
}
