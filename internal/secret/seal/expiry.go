package seal

import (
	"cmp"
	"time"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
)

// NoteExpiry adds a note if the certificate in the settings expires within the given time, or has expired.
func NoteExpiry(cfg *config.Config, within time.Duration, findings *krm.Findings) {
	report := findings.On(nil)
	certificate, err := ReadCertificate(cfg)
	if err != nil {
		return // a job that only locks need not have one
	}
	name := cmp.Or(cfg.Sealing.CertificateFile, "sealing.certificate")
	date := certificate.NotAfter.UTC().Format(time.DateOnly)
	switch left := time.Until(certificate.NotAfter); {
	case left < 0:
		report.Notef(nil, "the certificate in %s expired on %s, so renders fail; %s", name, date, fetchCure)
	case left < within:
		report.Notef(nil, "the certificate in %s expires on %s, and renders will then fail; %s", name, date, fetchCure)
	}
}
