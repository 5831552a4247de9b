package migrate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/functions/onion/keygen"
	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
)

// The folders of a backup. Each operator's own objects are in one with its name.
const (
	keysFolder     = "keys"
	secretsFolder  = "secrets"
	parentsFolder  = "parents"
	childrenFolder = "children"
	sharedFolder   = "shared"
)

// Backup adds to the folder all that a rollback needs and it lacks. With a prefix, it
// also stores each key in Parameter Store.
func (m *Migration) Backup(ctx context.Context, prefix string) error {
	s, err := m.survey(ctx)
	if err != nil {
		return err
	}
	b, err := m.openBackup(ctx, true)
	if err != nil {
		return err
	}
	if err := writeNew(filepath.Join(b.dir, ".gitignore"), "*\n"); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	missing := s.unsaved(b)
	for i, file := range missing {
		m.logf("[%d/%d] %s", i+1, len(missing), file)
		if err := b.add(file.folder, file.object); err != nil {
			return err
		}
	}
	for _, f := range s.families(s.operators()...) {
		if f.hasKey() && f.parent != nil {
			m.checkSavedKey(ctx, s, f, b, prefix)
		}
	}
	return m.finish(&s.findings, fmt.Sprintf("Saved %s. %s holds keys in the clear: copy it to a safe place.",
		count(len(missing), "object"), b.dir))
}

// checkSavedKey derives the address from the key as it was read back from the disk.
func (m *Migration) checkSavedKey(ctx context.Context, s *survey, f *family, b *backup, prefix string) {
	place := keyPlaceOf(f.parent)
	key, err := s.keyOf(f.parent)
	address := cmp.Or(s.servedAddress(f.parent), place.address(s.live))
	file := b.findKey(place, address)
	switch {
	case file.object == nil || address == "":
		s.block("KeyUnusable", f.id, cmp.Or(err, errors.New("its key was not saved whole")).Error(), keyCure)
	case err != nil:
		s.block("KeyUnusable", f.id, err.Error(), "Its key is in "+file.path+". Run `kubectl replace --force -f` on that")
	default:
		m.printf("%s: the key of %s is in %s", f.id, address, file.path)
		if prefix != "" {
			m.storeKey(ctx, f.id, key, path.Join("/", prefix, f.id.Namespace, f.id.Name), &s.findings)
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

// unsaved returns what a backup lacks of the cluster as it is now.
func (s *survey) unsaved(b *backup) (files []savedFile) {
	seen := map[*object]bool{nil: true}
	add := func(folder string, list ...*object) {
		for _, o := range list {
			if !seen[o] {
				seen[o] = true
				files = append(files, savedFile{object: savedForm(o), folder: folder})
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
	return slices.DeleteFunc(files, b.holds)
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

func (b *backup) holds(file savedFile) bool {
	saved := b.saved[file.id()]
	// The first CRD is the operator's, and a later one precast's.
	return saved != nil && (file.is(crdKind) || reflect.DeepEqual(comparableFields(saved), comparableFields(file.object)))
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
