package migrate

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"path"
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
	servicesFolder = "services"
	crdsFolder     = "crds"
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
	wanted, err := m.worthSaving(ctx, s)
	if err != nil {
		return err
	}
	added, err := m.save(ctx, dir, wanted)
	if err != nil {
		return err
	}
	m.printf("Saved %s; %d were there already.", count(added, "object"), len(wanted)-added)
	return m.checkSavedKeys(ctx, s, dir, prefix)
}

func (m *Migration) save(ctx context.Context, dir string, wanted []item) (added int, err error) {
	b, err := m.createBackup(ctx, dir)
	if err != nil {
		return 0, err
	}
	missing := b.lacks(wanted)
	for i, it := range missing {
		file, err := b.add(it.folder, it.object)
		if err != nil {
			return 0, err
		}
		m.logf("[%d/%d] %s", i+1, len(missing), file)
	}
	return len(missing), b.syncFolders()
}

// checkSavedKeys reads each key back from the disk, and derives its address.
func (m *Migration) checkSavedKeys(ctx context.Context, s *survey, dir, prefix string) error {
	b, err := readBackup(dir)
	if err != nil {
		return err
	}
	var found findings
	for _, f := range s.families(s.operators()...) {
		if !f.hasKey() || f.parent == nil {
			continue
		}
		place := keyPlaceOf(f.parent)
		key, err := s.keyOf(f.parent)
		if err == nil && place.address(b.saved) != string(key.Address()) {
			err = fmt.Errorf("the saved copy of %s is not its key", place.secret)
		}
		if err != nil {
			found.block("KeyUnusable", f.id, err.Error(), keyCure)
			continue
		}
		m.printf("%s: the saved key is that of %s", f.id, key.Address())
		if prefix != "" {
			m.storeKey(ctx, f.id, key, path.Join("/", prefix, f.id.Namespace, f.id.Name), &found)
		}
	}
	if err := m.refuse(&found); err != nil {
		return err
	}
	m.printf("%s holds keys and Secrets in the clear. Copy it to a safe place.", dir)
	return nil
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

// worthSaving returns what a backup of the cluster holds as it is now.
func (m *Migration) worthSaving(ctx context.Context, s *survey) ([]item, error) {
	w := wishList{seen: map[krm.ID]bool{}}
	w.addFamilies(s)
	for _, op := range s.operators() {
		for _, deployment := range s.deployments[op] {
			installed, err := m.installation(ctx, s, op, deployment, nil)
			if err != nil {
				return nil, err
			}
			w.add(op.name, installed...)
		}
		for _, k := range op.parents {
			w.add(crdsFolder, s.live[k.crd()])
		}
	}
	return w.items, nil
}

type wishList struct {
	items []item
	seen  map[krm.ID]bool
}

func (w *wishList) add(folder string, list ...*object) {
	for _, o := range list {
		if o != nil && !w.seen[o.id()] {
			w.seen[o.id()] = true
			w.items = append(w.items, item{folder, savedForm(o)})
		}
	}
}

func (w *wishList) addFamilies(s *survey) {
	if s.scope.has(torController) {
		w.addKeys(s)
	}
	for _, f := range s.families(s.operators()...) {
		if f.kind == secretKind {
			w.add(secretsFolder, f.parent)
			continue
		}
		w.add(parentsFolder, f.parent)
		w.add(secretsFolder, s.admitted(f))
		for _, client := range listedClients(f.parent) {
			w.add(secretsFolder, s.live[client.secret])
		}
		for _, child := range f.children {
			// Once it is precast's, the saved Service is what verify compares it with.
			if child.is(serviceKind) && (s.ownerOf(child) != nil || !isMarked(child)) {
				w.add(servicesFolder, child)
			}
		}
	}
}

// addKeys includes the keys that no service uses: that may be a slip.
func (w *wishList) addKeys(s *survey) {
	for _, f := range s.families(torController) {
		if w.add(keysFolder, s.ownedKeys(f)...); f.parent != nil {
			w.add(keysFolder, s.live[keyPlaceOf(f.parent).secret]) // for a Tor, its control password
		}
		if place, mounts := mountedKey(f.deployment()); mounts {
			w.add(keysFolder, s.live[place.secret])
		}
	}
	for _, secret := range s.live.sorted(secretKind) {
		if secret.text("type") == onionkey.SecretType {
			w.add(keysFolder, secret)
		}
	}
}

// savedForm drops what ties an object to its cluster. With a stale owner
// reference, a restored key would be collected at once.
func savedForm(live *object) *object {
	o := live.clone()
	o.Object["metadata"] = map[string]any{}
	o.SetNamespace(live.GetNamespace())
	o.SetName(live.GetName())
	o.SetLabels(live.GetLabels())
	o.SetAnnotations(live.GetAnnotations())
	for _, key := range host.CopyAnnotations {
		o.remove("metadata", "annotations", key)
	}
	o.remove("status")
	if o.is(deploymentKind) {
		scaleUp(o)
	}
	return o
}

func (b *backup) lacks(wanted []item) []item {
	return slices.DeleteFunc(slices.Clone(wanted), func(it item) bool {
		saved := b.saved[it.id()]
		// The first CRD is the operator's, and a later one precast's.
		return saved != nil && (it.is(crdKind) || reflect.DeepEqual(essence(saved), essence(it.object)))
	})
}

// essence leaves out the metadata, which a handover changes.
func essence(o *object) map[string]any {
	fields := maps.Clone(o.Object)
	fields["metadata"] = o.label(api.HijackLabel)
	return fields
}

func (b *backup) requireCurrent(wanted []item, found *findings) {
	const shown = 5
	missing := b.lacks(wanted)
	if len(missing) == 0 {
		return
	}
	var names []string
	for _, it := range missing[:min(len(missing), shown)] {
		names = append(names, it.String())
	}
	if len(missing) > shown {
		names = append(names, fmt.Sprintf("and %d more", len(missing)-shown))
	}
	found.block("BackupStale", b.dir, "it lacks the present state of "+join(names),
		"Run `precast-migrate backup "+b.dir+"` again")
}
