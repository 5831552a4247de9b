package review

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/inventory"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/yamltree"
)

// watchedSections decide what is read, from where, and who can open it. The other settings show in the children.
var watchedSections = []string{"sealing", "ssm", "secretsManager", "limits"}

const (
	certificateSetting = "sealing.certificate"
	seedSetting        = "sealing.seed"
	scopeSetting       = "sealing.scope"
)

func (c *comparison) checkRun() []Alert {
	a := alerts{unseen: true}
	if fault := c.before.Fault; fault != "" {
		a.add(Baseline, "the old side %s, so everything counts as new", phrase{format: string(fault)})
	}
	before, after := c.before.Settings.values, c.after.Settings.values
	for _, name := range sortedKeys(before, after) {
		if before[name] != after[name] {
			a.addSetting(name, words("from %s to %s", orElse(before[name], "none"), orElse(after[name], "none")))
		}
	}
	return a.list
}

func (a *alerts) addSetting(name string, change phrase) {
	switch name {
	case certificateSetting:
		a.add(Certificate, "the sealing certificate changes %s; whoever has its key can read every value", change)
	case seedSetting:
		a.add(Seed, "the sealing seed changes %s; whoever knows it can guess at values", change)
	case scopeSetting:
		a.add(Scope, "the default scope changes %s", change)
	default:
		a.add(Setting, "the setting %s changes %s", name, change)
	}
}

// Settings are the watched settings that are in effect on one side.
type Settings struct {
	config *config.Config
	// values has them by their dotted names.
	values map[string]string
}

// SettingsOf takes the run's own facts, which have the seed. It reads the certificate's file.
func SettingsOf(cfg *config.Config, ofRun inventory.Facts) Settings {
	values, spec := map[string]string{}, yamltree.FromStruct(&cfg.PrecastSpec)
	for _, section := range watchedSections {
		for key, value := range yamltree.Pairs(yamltree.Get(spec, section)) {
			// A path is compared as it is written, since in cfg it differs between two checkouts.
			source := cfg.Source(field.NewPath("spec", section, key.Value))
			if source != nil && strings.HasSuffix(key.Value, "File") {
				value = yamltree.Get(source.Tree(), "spec", section, key.Value)
			}
			values[section+"."+key.Value] = oneLine(value)
		}
	}
	delete(values, "ssm.timeout")
	delete(values, "sealing.certificateFile")
	values[certificateSetting] = fingerprint(cfg)
	values[scopeSetting] = cmp.Or(values[scopeSetting], string(seal.Strict))
	for _, seed := range ofRun.Parameters {
		values[seedSetting] = strings.TrimSuffix(seed.Name+":"+seed.Version, ":")
		// A seed that is deleted and made again repeats its version.
		if stored, known := seed.Stored[values[seedSetting]]; known {
			values[seedSetting] += " of " + stored.Format(time.RFC3339Nano)
		}
	}
	return Settings{cfg, values}
}

// fingerprint returns what `openssl x509 -fingerprint -sha256` prints, or "" if there is
// no certificate to read. It is whole, since a part of one could be matched on purpose.
func fingerprint(cfg *config.Config) string {
	certificate, err := seal.ReadCertificate(cfg)
	if err != nil {
		return ""
	}
	return strings.ReplaceAll(fmt.Sprintf("% X", sha256.Sum256(certificate.Raw)), " ", ":")
}

// CheckCertificate returns a note if the side seals values, and a render would refuse its certificate.
func (s Side) CheckCertificate() []krm.Finding {
	if !slices.ContainsFunc(s.Families, func(family krm.Family) bool { return family.Facts.Sealing != nil }) {
		return nil
	}
	var findings krm.Findings
	seal.Load(s.Settings.config, &findings)
	notes := findings.Sorted()
	for i := range notes {
		notes[i].Severity = krm.Note
	}
	return notes
}

func oneLine(value *yamltree.Node) string {
	if !yamltree.IsMapping(value) && !yamltree.IsList(value) {
		return yamltree.Text(value)
	}
	text, _ := json.Marshal(yamltree.ToJSON(value)) // it was decoded, so it can be encoded
	return string(text)
}
