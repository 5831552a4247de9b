package scaffold

import (
	"bytes"
	"os"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/source"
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
