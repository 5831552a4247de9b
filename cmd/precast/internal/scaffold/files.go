package scaffold

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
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
	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/source"
	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/store/awsstore"
	"github.com/precast-krm/precast/internal/yamltree"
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

// writeSettings writes what a new repository starts with.
func (r *run) writeSettings(ctx context.Context) {
	top, region := filepath.Join(r.Dir, config.FileName), r.regionLine(ctx)
	if len(r.Environments) == 0 {
		r.create(top, fmt.Sprintf(soleSettings, region, cmp.Or(r.Seed, "/precast/seal-seed")))
		r.dirs = []string{r.Dir}
		return
	}
	r.create(top, fmt.Sprintf(commonSettings, region, cmp.Or(r.Seed, "/precast/{env}/seal-seed")))
	hasApps := r.createKustomization(filepath.Join(r.Dir, "apps"), noApps)
	for _, name := range r.Environments {
		env, cluster, isCluster := strings.Cut(name, "/")
		settings, resources := fmt.Sprintf(environmentSettings, env), "[../../apps]"
		if isCluster {
			settings, resources = fmt.Sprintf(clusterSettings, env, cluster), "[../../../apps]"
		}
		if !hasApps {
			resources = noApps
		}
		dir := filepath.Join(r.Dir, environmentsDir, name)
		r.create(filepath.Join(dir, config.FileName), settings)
		r.createKustomization(dir, resources)
		r.dirs = append(r.dirs, dir)
	}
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

// createKustomization reports whether the folder has one now. It keeps one under any name, since kustomize
// refuses a second. A folder of plain manifests gets none, which would hide them from every render.
func (r *run) createKustomization(dir, resources string) bool {
	existing := kustomize.FileIn(dir)
	entries, _ := os.ReadDir(dir)
	mayHoldManifests := func(entry fs.DirEntry) bool {
		return entry.Name()[0] != '.' && !slices.Contains([]string{config.FileName, "cert.pem", "precast.lock"}, entry.Name())
	}
	if existing == "" && slices.ContainsFunc(entries, mayHoldManifests) {
		return false
	}
	r.create(cmp.Or(existing, filepath.Join(dir, "kustomization.yaml")), fmt.Sprintf(kustomization, resources))
	return true
}

// create writes a file unless something has its name, be it a symlink.
func (r *run) create(path, text string) {
	err := r.created.Write(path, []byte(text))
	switch {
	case errors.Is(err, fs.ErrExist):
		r.steps = append(r.steps, "Kept "+path)
	case err != nil:
		r.report.Errorf(nil, "%s cannot be written: %v", path, err)
	default:
		r.steps = append(r.steps, "Wrote "+path)
	}
}

func (r *run) readCertificate() {
	var text []byte
	var parser yamltree.Parser
	var err error
	switch r.Certificate {
	case "":
		return
	case source.Stdin:
		text, err = parser.Read(r.Stdin)
	default:
		text, err = parser.ReadFile(r.Certificate)
	}
	if err != nil {
		r.findings.AddFileError(source.Name(r.Certificate), err)
		return
	}
	r.certificate = asText(text)
	if _, err := seal.ParseCertificate(r.certificate); err != nil {
		r.report.Errorf(nil, "--certificate: %v; give it what `kubeseal --fetch-cert` prints", err)
	}
}

// saveCertificate puts the certificate where the settings look for it.
func (r *run) saveCertificate(cfg *config.Config) {
	path := cfg.Sealing.CertificateFile
	saved, err := os.ReadFile(path)
	switch {
	case path == "":
		refuseFlag("--certificate", cfg, config.CertificateFilePath, "no file")
	case err == nil && !bytes.Equal(bytes.TrimSpace(asText(saved)), bytes.TrimSpace(r.certificate)):
		r.report.Errorf(nil, "%s holds another certificate, and init changes no file that exists; delete it first", path)
	default:
		r.create(path, string(r.certificate))
		if fingerprint, err := seal.KeyFingerprint(cfg); err == nil {
			r.steps = append(r.steps, "Its key is "+fingerprint)
		}
	}
}

// asText undoes what PowerShell does to a command's output.
func asText(saved []byte) []byte {
	return bytes.ReplaceAll(yamltree.WithoutMark(saved), []byte("\r\n"), []byte("\n"))
}

// createSeeds makes each seed that the settings name, unless it exists.
func (r *run) createSeeds(ctx context.Context) {
	for _, cfg := range r.targets {
		aws := awsstore.New(cfg.SSM, nil, cfg.Errorf)
		if r.Seed == "" || r.findings.Failed() {
			return
		}
		name, err := ref.Variables(cfg.VariablesFor(config.SeedPath)).Name(r.Seed)
		if err == nil {
			// Each text has 130 random bits.
			err = aws.Create(ctx, name, secret.New(rand.Text()+rand.Text()), "precast's sealing seed")
		}
		step := "Created the seed "
		if errors.Is(err, awsstore.ErrExists) {
			step, err = "Kept the seed ", checkSeed(ctx, aws, name)
		}
		if err != nil {
			r.report.Errorf(nil, "--seed: %v", err)
		}
		r.steps = append(r.steps, step+name.String())
	}
}

func checkSeed(ctx context.Context, aws awsstore.AWS, name store.Name) error {
	request := store.Request{Name: name}
	result := aws.Fetch(ctx, []store.Request{request})[request]
	if result.Err == nil && result.Parameters[0].Value.Len() < seal.MinSeedSize {
		return errors.New(name.Describe() + " exists, and is too short for a seed; choose another name")
	}
	return result.Err
}
