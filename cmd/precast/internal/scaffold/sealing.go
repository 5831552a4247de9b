package scaffold

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/source"
	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/store/awsstore"
	"github.com/precast-krm/precast/internal/yamltree"
)

// readCertificate returns the checked text of --certificate, or nil.
func (r *run) readCertificate() (text []byte) {
	var parser yamltree.Parser
	var err error
	switch r.Certificate {
	case "":
		return nil
	case source.Stdin:
		text, err = parser.Read(r.Stdin)
	default:
		text, err = parser.ReadFile(r.Certificate)
	}
	if err != nil {
		r.findings.AddFileError(source.Name(r.Certificate), err)
		return nil
	}
	text = asText(text)
	if _, err := seal.ParseCertificate(text); err != nil {
		r.report.Errorf(nil, "--certificate: %v; give it what `kubeseal --fetch-cert` prints", err)
	}
	return text
}

// saveCertificate puts the certificate where the settings look for it.
func (r *run) saveCertificate(cfg *config.Config, text []byte) {
	if text == nil || r.findings.Failed() {
		return
	}
	path := cfg.Sealing.CertificateFile
	saved, err := os.ReadFile(path)
	switch {
	case path == "":
		refuseFlag("--certificate", cfg, certificatePath, "no file")
	case err == nil && !bytes.Equal(bytes.TrimSpace(asText(saved)), bytes.TrimSpace(text)):
		r.report.Errorf(nil, "%s holds another certificate, and init changes no file that exists; delete it first", path)
	default:
		r.create(file{path, string(text)})
		if fingerprint, err := seal.KeyFingerprint(cfg); err == nil {
			r.steps = append(r.steps, "Its key is "+fingerprint)
		}
	}
}

// asText undoes what PowerShell does to a command's output.
func asText(saved []byte) []byte {
	return bytes.ReplaceAll(yamltree.WithoutMark(saved), []byte("\r\n"), []byte("\n"))
}

// createSeed makes the seed that the settings name, unless it exists.
func (r *run) createSeed(ctx context.Context, cfg *config.Config) {
	if r.Seed == "" || r.findings.Failed() {
		return
	}
	aws := awsstore.New(cfg.SSM, nil, cfg.Errorf)
	name, err := ref.Variables(cfg.VariablesFor(seedPath)).Name(cfg.Sealing.Seed)
	switch {
	case cfg.Sealing.Seed != r.Seed:
		refuseFlag("--seed", cfg, seedPath, cmp.Or(cfg.Sealing.Seed, "no seed"))
	case err != nil:
		r.report.Errorf(nil, "--seed: %v", err)
	case !r.findings.Failed():
		r.putSeed(ctx, aws, name)
	}
}

func (r *run) putSeed(ctx context.Context, aws awsstore.AWS, name store.Name) {
	// Each text has 130 random bits.
	err := aws.Create(ctx, name, secret.New(rand.Text()+rand.Text()), "precast's sealing seed")
	step := "Created the seed "
	if errors.Is(err, awsstore.ErrExists) {
		step, err = "Kept the seed ", checkSeed(ctx, aws, name)
	}
	if err != nil {
		r.report.Errorf(nil, "%v", err)
	}
	r.steps = append(r.steps, step+name.String())
}

func checkSeed(ctx context.Context, aws awsstore.AWS, name store.Name) error {
	request := store.Request{Name: name}
	result := aws.Fetch(ctx, []store.Request{request})[request]
	if result.Err == nil && result.Parameters[0].Value.Len() < seal.MinSeedSize {
		return errors.New(name.Describe() + " exists, and is too short for a seed; choose another name")
	}
	return result.Err
}
