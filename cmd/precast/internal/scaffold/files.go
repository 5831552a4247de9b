package scaffold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	awsconfig "github.com/aws/aws-sdk-go-v2/config"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/host/kustomize"
	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/store/lock"
)

const environmentsDir = "envs"

const settingsHead = `# yaml-language-server: $schema=https://raw.githubusercontent.com/precast-krm/precast/main/` +
	`schemas/precast.dev/precast_v1alpha1.json
apiVersion: precast.dev/v1alpha1
kind: Precast
metadata:
  name: precast
  annotations: {config.kubernetes.io/local-config: "true"}
spec:
`

const (
	sealing = `    seed: %q # a random SecureString, which keeps the ciphertext the same from run to run
    plainSecrets: seal # no Secret is written in the clear, not even a chart's
`
	soleSettings = settingsHead + `  kustomize: {enableHelm: true}
  ssm:
    %s
    lockFile: precast.lock # the version of each parameter, which precast lock records
  sealing:
    certificateFile: cert.pem # the public certificate of the cluster's Sealed Secrets controller
` + sealing
	commonSettings = settingsHead + `  environments: [envs/*]
  output: rendered/{env}
  kustomize: {enableHelm: true}
  ssm:
    %s
    allow: ["/{env}/", "/shared/"] # no environment reads another's parameters
  sealing:
` + sealing
	ownFiles = `  ssm: {lockFile: precast.lock}
  sealing: {certificateFile: cert.pem}
`
	environmentSettings = settingsHead + `  extends: ../../precast.yaml
  variables: {env: %q}
` + ownFiles
	clusterSettings = settingsHead + `  extends: ../../../precast.yaml
  variables: {env: %q, cluster: %q}
  output: ../../../rendered/{env}/{cluster}
` + ownFiles
	kustomization = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources: %s\n"
	noApps        = "[] # list each app's folder"
)

type file struct{ path, text string }

// files returns what a new repository starts with.
func (r *run) files(ctx context.Context) []file {
	top, region := filepath.Join(r.Dir, config.FileName), r.regionLine(ctx)
	if len(r.Environments) == 0 {
		return []file{{top, fmt.Sprintf(soleSettings, region, cmp.Or(r.Seed, "/precast/seal-seed"))}}
	}
	apps := kustomizationIn(filepath.Join(r.Dir, "apps"), noApps)
	files := []file{{top, fmt.Sprintf(commonSettings, region, cmp.Or(r.Seed, "/precast/{env}/seal-seed"))}}
	files = append(files, apps...)
	for i, dir := range r.targetDirs() {
		env, cluster, isCluster := strings.Cut(r.Environments[i], "/")
		settings, resources := fmt.Sprintf(environmentSettings, env), "[../../apps]"
		if isCluster {
			settings, resources = fmt.Sprintf(clusterSettings, env, cluster), "[../../../apps]"
		}
		if apps == nil {
			resources = noApps
		}
		files = append(files, file{filepath.Join(dir, config.FileName), settings})
		files = append(files, kustomizationIn(dir, resources)...)
	}
	return files
}

// regionLine falls back on the region of whoever runs init, so that later runs do not depend on whoever runs them.
func (r *run) regionLine(ctx context.Context) string {
	own, _ := awsconfig.LoadDefaultConfig(ctx) // without a usable profile there is no region to write
	region := cmp.Or(r.Region, own.Region)
	if store.CheckRegion(region) != nil {
		return "# region: eu-west-1 # by default, that of the AWS environment"
	}
	return "region: " + region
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
	return entry.Name()[0] != '.' && !slices.Contains([]string{config.FileName, "cert.pem", "precast.lock"}, entry.Name())
}

// create writes a file unless something has its name, be it a symlink.
func (r *run) create(f file) {
	if r.findings.Failed() {
		return
	}
	err := r.created.Write(f.path, []byte(f.text))
	switch {
	case errors.Is(err, fs.ErrExist):
		r.steps = append(r.steps, "Kept "+f.path)
	case err != nil:
		r.report.Errorf(nil, "%s cannot be written: %v", f.path, err)
	default:
		r.steps = append(r.steps, "Wrote "+f.path)
	}
}

// createLock writes the empty lock that the settings name.
func (r *run) createLock(cfg *config.Config) {
	if r.findings.Failed() || cfg.SSM.LockFile == "" {
		return
	}
	empty, _ := lock.Parse(cfg.SSM.LockFile, nil)
	text, _ := empty.Marshal() // it has no entry to fail on
	r.create(file{cfg.SSM.LockFile, string(text)})
}
