package migrate

import (
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
)

const storedAddress = "ss6y67t5dkhwbf57edsuknotrprpbyj56pnzc3w35zsch5negp5tg3qd.onion"

// storedBackup unpacks the backup of the first release, and returns its folder and its files.
func storedBackup(t *testing.T) (string, []txtar.File) {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/stored-backup.txtar")
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, txtar.Write(archive, dir))
	return dir, archive.Files
}

func TestAStoredBackupOpensWhole(t *testing.T) {
	t.Parallel()
	dir, files := storedBackup(t)
	b, err := readBackup(dir)
	require.NoError(t, err)
	want := objects{}
	for _, file := range files {
		if path.Ext(file.Name) == ".saved" {
			o := parseObject(file.Data)
			want[o.id()] = o // A second version follows its first.
			assert.Contains(t, b.in(path.Dir(file.Name)), b.saved[o.id()], file.Name)
		}
	}
	require.Len(t, want, 32)
	assert.Equal(t, want, b.saved)
	assert.EqualValues(t, 2, b.saved[billing].number("spec", "minReplicas"))
	assert.Equal(t, storedAddress, keyPlaceOf(b.saved[intranet]).address(b.saved))
}

// newStoredWorld is the cluster that the stored backup was made of.
func newStoredWorld(t *testing.T) (w *world, backupDir string) {
	t.Helper()
	w = newEmptyWorld(t)
	dir, files := storedBackup(t)
	identity, err := os.ReadFile(filepath.Join(dir, "cluster"))
	require.NoError(t, err)
	w.editStored(namespaceKind, namespaceKind.id("", "kube-system"), func(o *object) {
		o.SetUID(types.UID(strings.TrimSpace(string(identity))))
	})

	manifests := []string{"{apiVersion: v1, kind: Service, metadata: {name: web, namespace: shop}, " +
		"spec: {ports: [{port: 8080}]}}"}
	for _, file := range files {
		madeByOperator := path.Dir(file.Name) == "services" || strings.Contains(file.Name, "-tor-auth")
		if strings.HasSuffix(file.Name, "@1.saved") && !madeByOperator {
			manifests = append(manifests, string(file.Data))
		}
	}
	w.add(strings.Join(manifests, "\n---\n"))
	for _, file := range files {
		if path.Dir(file.Name) == "services" {
			saved := parseObject(file.Data)
			w.edit(saved.id(), func(o *object) { o.set(saved.field("spec", "clusterIP"), "spec", "clusterIP") })
		}
	}
	w.export()
	return w, dir
}

func TestRollbackFromAStoredBackup(t *testing.T) {
	t.Parallel()
	w, stored := newStoredWorld(t)
	before, key := w.look().live, secretKind.id("shop", "intranet-tor-secret")
	w.move()
	w.BackupDir = stored
	w.must(w.verify)
	w.must(w.cleanup)
	w.delete(key)

	w.must(w.rollback)
	after := w.look()
	assert.Equal(t, storedAddress, keyPlaceOf(after.live[intranet]).address(after.live))
	assert.Equal(t, before[mail].field("data"), after.live[mail].field("data"))
	assert.Equal(t, before[mail].GetAnnotations(), after.live[mail].GetAnnotations())
	assert.Equal(t, "10.96.212.24", after.live[billingService].field("spec", "clusterIP"))
	require.Len(t, after.operatorDeployments(), 3)
	for _, d := range after.operatorDeployments() {
		assert.Equal(t, before[d.id()].field("spec"), d.field("spec"), d)
	}
}
