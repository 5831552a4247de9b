package migrate

import (
	"encoding/base64"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/onionkey"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/testing/paramstest"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

const (
	siteKeyFile = "keys/secret_shop_site-tor-secret@1.saved"
	newService  = `{apiVersion: tor.k8s.torproject.org/v1alpha2, kind: OnionService,
  metadata: {name: blog, namespace: shop},
  spec: {rules: [{port: {number: 80}, backend: {service: {name: web, port: {number: 8080}}}}]}}`
)

// savedFiles requires that nobody but the owner can read any of the backup.
func (w *world) savedFiles() map[string]string {
	files := map[string]string{}
	require.NoError(w, fs.WalkDir(os.DirFS(w.BackupDir), ".", func(path string, entry fs.DirEntry, err error) error {
		require.NoError(w, err)
		info, err := entry.Info()
		require.NoError(w, err)
		assert.Zero(w, info.Mode().Perm()&0o077, path)
		if !entry.IsDir() {
			text, err := os.ReadFile(filepath.Join(w.BackupDir, path))
			require.NoError(w, err)
			files[path] = string(text)
		}
		return nil
	}))
	return files
}

func (w *world) replaceKey(key onionkey.Key) {
	w.edit(siteKey, func(o *object) {
		for entry, value := range key.Entries() {
			o.set(base64.StdEncoding.EncodeToString(value), "data", entry)
		}
	})
	w.edit(site, func(o *object) { o.set(string(key.Address()), "status", "hostname") })
}

func TestBackupHoldsWhatRestoresAKey(t *testing.T) {
	w := newWorld(t)
	require.NoError(t, os.Mkdir(w.BackupDir, 0o755))
	w.must(w.backup)
	files := w.savedFiles()
	for _, name := range []string{
		".gitignore", "keys/secret_shop_store-tor-obb-2-tor-secret@1.saved", "keys/secret_shop_proxy-tor-secret@1.saved",
		"secrets/secret_shop_mail@1.saved", "secrets/secret_shop_alice@1.saved",
		"secrets/secret_shop_intranet-tor-auth@1.saved", "parents/externalservice__billing@1.saved",
		"shared/namespace__egress-operator-system@1.saved", "children/configmap_shop_proxy-tor-config@1.saved",
		"shared/customresourcedefinition__tors.tor.k8s.torproject.org@1.saved",
		"tor-controller/deployment_tor-controller_tor-controller@1.saved",
	} {
		assert.Contains(t, files, name)
	}
	saved := parseObject([]byte(files[siteKeyFile]))
	assert.Equal(t, w.live(siteKey).field("data"), saved.field("data"))
	assert.Equal(t, map[string]any{"name": "site-tor-secret", "namespace": "shop"}, saved.field("metadata"))
	assert.Contains(t, w.out.String(),
		"OnionService shop/site: the key of "+w.live(site).text("status", "hostname")+" is in "+
			filepath.Join(w.BackupDir, siteKeyFile))

	above := rendertest.Run(t, render.Options{Paths: []string{filepath.Dir(w.BackupDir)}})
	assert.Empty(t, above.Output, "a render would put the keys into its output")
}

func TestAKeyMadeBetweenTwoBackups(t *testing.T) {
	w := newWorld(t)
	w.must(w.backup)
	first := w.savedFiles()
	w.must(w.backup)
	assert.Equal(t, first, w.savedFiles())

	blog := w.add(newService)[0]
	blog.SetAnnotations(w.look().pinsOf(w.live(blog.id())))
	blog.annotate(api.PrivateAnnotation, "false")
	w.manifests[blog.id()] = blog
	w.blocked(w.handover, "it lacks the present state of 9 objects, such as")

	w.must(w.backup)
	assert.Subset(t, w.savedFiles(), first)
	assert.Contains(t, w.savedFiles(), "keys/secret_shop_blog-tor-secret@1.saved")
	w.must(w.handover)
}

func TestAChangedKeyIsSavedBesideTheOld(t *testing.T) {
	w := newWorld(t)
	w.must(w.backup)
	first := w.savedFiles()
	w.replaceKey(onionkey.Generate())
	w.must(w.backup)
	assert.Subset(t, w.savedFiles(), first)
	second := parseObject([]byte(w.savedFiles()["keys/secret_shop_site-tor-secret@2.saved"]))
	assert.Equal(t, w.live(siteKey).field("data"), second.field("data"))
}

func TestBackupSavesAKeyThatDisagreesAndSaysSo(t *testing.T) {
	w := newWorld(t)
	w.edit(siteKey,
		func(o *object) { o.set(base64.StdEncoding.EncodeToString([]byte(otherAddress)), "data", addressEntry) })
	w.blocked(w.backup, "but its entry onionAddress says "+otherAddress)
	assert.Contains(t, w.savedFiles(), siteKeyFile)
}

func TestBackupRefusesTheWrongFolder(t *testing.T) {
	t.Run("one in other use", func(t *testing.T) {
		w := newWorld(t)
		w.BackupDir = rendertest.Write(t, rendertest.File{Path: "notes.txt"})
		require.ErrorContains(t, w.run(w.backup), "with a new or empty folder")
		assert.NoFileExists(t, filepath.Join(w.BackupDir, ".gitignore"))
	})
	t.Run("one with a file that is merely called cluster", func(t *testing.T) {
		w := newWorld(t)
		w.BackupDir = rendertest.Write(t, rendertest.File{Path: "cluster", Text: "prod"})
		require.ErrorContains(t, w.run(w.backup), "another cluster")
		assert.NoFileExists(t, filepath.Join(w.BackupDir, ".gitignore"))
	})
	t.Run("a file", func(t *testing.T) {
		w := newWorld(t)
		require.NoError(t, os.WriteFile(w.BackupDir, nil, 0o600))
		require.ErrorContains(t, w.run(w.backup), "not a directory")
		info, err := os.Stat(w.BackupDir)
		require.NoError(t, err)
		assert.Equal(t, fs.FileMode(0o600), info.Mode())
	})
	t.Run("another cluster's", func(t *testing.T) {
		w := newWorld(t)
		w.must(w.backup)
		system := fromFields(w.fields("{apiVersion: v1, kind: Namespace, metadata: {name: kube-system}}"))
		require.NoError(t, w.Cluster.delete(t.Context(), system))
		require.NoError(t, w.Cluster.create(t.Context(), system))
		for _, step := range []func() error{w.backup, w.handover, w.verify, w.rollback} {
			require.ErrorContains(t, w.run(step), "is the backup of another cluster")
		}
	})
	t.Run("none", func(t *testing.T) {
		w := newWorld(t)
		require.ErrorContains(t, w.run(w.handover), "holds no backup")
	})
	t.Run("a damaged one", func(t *testing.T) {
		w := newWorld(t)
		w.must(w.backup)
		damaged := "[" + w.savedFiles()[siteKeyFile]
		require.NoError(t, os.WriteFile(filepath.Join(w.BackupDir, siteKeyFile), []byte(damaged), 0o600))
		require.ErrorContains(t, w.run(w.handover), "site-tor-secret@1.saved is damaged")
	})
}

func TestBackupStoresKeysInParameterStore(t *testing.T) {
	server := paramstest.Start(t)
	w := newWorld(t)
	t.Chdir(rendertest.Write(t))
	store := func() error { return w.Backup(t.Context(), "/onions/") }
	w.must(store)
	w.must(store)
	kind, value := server.Get("/onions/shop/site")
	assert.Equal(t, "SecureString", kind)
	assert.Equal(t, w.live(siteKey).text("data", onionkey.KeyFileEntry), value)
	_, backend := server.Get("/onions/shop/store-tor-obb-2")
	assert.NotEmpty(t, backend)

	w.replaceKey(onionkey.Generate())
	w.blocked(store, "The key is in the folder, but not in /onions/shop/site")
	_, after := server.Get("/onions/shop/site")
	assert.Equal(t, value, after)
}
