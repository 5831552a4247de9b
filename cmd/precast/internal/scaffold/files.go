package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/host/kustomize"
)

const environmentsDir = "envs"

const settingsHead = `# yaml-language-server: $schema=https://raw.githubusercontent.com/precast-krm/precast/main/` +
	`schemas/precast.dev/precast_v1alpha1.json
apiVersion: precast.dev/v1alpha1
kind: Precast
spec:
`

const (
	soleSettings = settingsHead + `  ssm:
    %s
  sealing:
    certificateFile: cert.pem # the public certificate of the cluster's Sealed Secrets controller
    seed: %q # a random SecureString, which keeps the ciphertext the same from run to run
`
	commonSettings = settingsHead + `  ssm:
    %s
    allow: ["/{env}/", "/shared/"] # no environment reads another's parameters
  sealing:
    seed: %q # a random SecureString, which keeps the ciphertext the same from run to run
`
	environmentSettings = settingsHead + `  extends: ../../precast.yaml
  variables: {env: %q}
  sealing: {certificateFile: cert.pem}
`
	kustomization = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources: %s\n"
)

type file struct{ path, text string }

// files returns what a new repository starts with.
func (r *run) files() []file {
	region := "# region: eu-west-1 # by default, that of the AWS environment"
	if r.Region != "" {
		region = "region: " + r.Region
	}
	settings := filepath.Join(r.Dir, config.FileName)
	if len(r.Environments) == 0 {
		return []file{{settings, fmt.Sprintf(soleSettings, region, cmp.Or(r.Seed, "/precast/seal-seed"))}}
	}
	const noApps = "[] # list each app's folder"
	files := []file{{settings, fmt.Sprintf(commonSettings, region, cmp.Or(r.Seed, "/precast/{env}/seal-seed"))}}
	resources := noApps
	if apps := kustomizationIn(filepath.Join(r.Dir, "apps"), noApps); apps != nil {
		files, resources = append(files, apps...), "[../../apps]"
	}
	for i, dir := range r.targetDirs() {
		files = append(files, file{filepath.Join(dir, config.FileName), fmt.Sprintf(environmentSettings, r.Environments[i])})
		files = append(files, kustomizationIn(dir, resources)...)
	}
	return files
}

// kustomizationIn takes the name of the one that is there, since kustomize refuses a second.
// It returns none for a folder of plain manifests, which one would hide from every render.
func kustomizationIn(dir, resources string) []file {
	existing := kustomize.FileIn(dir)
	if entries, _ := os.ReadDir(dir); existing == "" && slices.ContainsFunc(entries, mayHoldManifests) {
		return nil
	}
	return []file{{cmp.Or(existing, filepath.Join(dir, "kustomization.yaml")), fmt.Sprintf(kustomization, resources)}}
}

func mayHoldManifests(entry fs.DirEntry) bool {
	return entry.Name()[0] != '.' && entry.Name() != config.FileName && entry.Name() != "cert.pem"
}

// create writes a file unless something has its name, be it a symlink.
func (r *run) create(f file) {
	if r.findings.Failed() {
		return
	}
	switch err := r.writeNew(f); {
	case errors.Is(err, fs.ErrExist):
		r.steps = append(r.steps, "Kept "+f.path)
	case err != nil:
		r.report.Errorf(nil, "%s cannot be written: %v", f.path, err)
	default:
		r.steps = append(r.steps, "Wrote "+f.path)
	}
}

func (r *run) writeNew(f file) error {
	if err := r.makeFolder(filepath.Dir(f.path)); err != nil {
		return err
	}
	opened, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	r.created = append(r.created, f.path)
	_, err = opened.WriteString(f.text)
	return errors.Join(err, opened.Close())
}

func (r *run) makeFolder(dir string) error {
	if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := cmp.Or(r.makeFolder(filepath.Dir(dir)), os.Mkdir(dir, 0o777)); err != nil {
		return err
	}
	r.created = append(r.created, dir)
	return nil
}

func (r *run) undo() {
	for _, path := range slices.Backward(r.created) {
		if err := os.Remove(path); err != nil {
			r.report.Errorf(nil, "%v; remove it yourself", err)
		}
	}
}
