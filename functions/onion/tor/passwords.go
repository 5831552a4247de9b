package tor

import (
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/internal/secret/seal"
)

// defaultPasswordEntry is where tor-controller put the password that it made.
const defaultPasswordEntry = "control"

var controlPath = specPath.Child("control")

// password says where a control password is, under its Secret's final name.
type password struct {
	v1alpha2.SecretReference
	optional bool
}

func (p *Tor) readPasswords() {
	control := &p.Spec.Control
	if len(control.Secret) > 0 {
		p.Report.Errorf(controlPath.Child("secret"), "anyone who can read this resource would have the passwords; "+
			"move them to a Secret, which may hold SSM references, and name it in spec.control.secretRef")
	}
	if p.listeners.get(controlPort) == nil {
		return
	}
	if len(control.SecretRef) == 0 && len(control.Secret) == 0 {
		p.passwords = []password{p.readDefaultPassword()}
	}
	for i, selector := range control.SecretRef {
		p.passwords = append(p.passwords, p.readPassword(selector, controlPath.Child("secretRef").Index(i)))
	}
}

func (p *Tor) readDefaultPassword() password {
	var pw password
	pw.Name, pw.Key = p.Name+api.OnionKeySecretSuffix, defaultPasswordEntry
	if found := p.Secret(pw.Name); found != nil {
		p.checkPassword(found, pw, controlPath)
	}
	return pw
}

// readPassword leaves a Secret that is not in the input to the start script.
func (p *Tor) readPassword(selector corev1.SecretKeySelector, path *field.Path) password {
	pw := password{optional: ptr.Deref(selector.Optional, false)}
	pw.Name, pw.Key = selector.Name, selector.Key
	if pw.Key == "" {
		p.Report.Errorf(path.Child("key"), "the entry that holds the password is required; name it")
	} else if p.CheckSecretReference(pw.SecretReference, path) {
		if found := p.ResolveSecret(pw.Name); found != nil {
			pw.Name = found.ID.Name
			p.checkPassword(found, pw, path)
		}
	}
	return pw
}

func (p *Tor) checkPassword(found *seal.Secret, pw password, path *field.Path) {
	p.CheckRevocable(found, path)
	if _, has := found.Entries[pw.Key]; !has && pw.optional {
		return
	}
	if entry := p.FirstEntry(found, []string{pw.Key}, path); entry.Known && strings.Trim(entry.Text.Reveal(), "\n") == "" {
		p.Report.Errorf(path, "the entry %s of %s%s is empty, so anyone could control tor; put a password there",
			pw.Key, found.ID, found.SeeLocation())
	}
}

// passwordsVolume holds each password in a file that is named after its place in the list.
func (p *Tor) passwordsVolume() corev1.Volume {
	var projected corev1.ProjectedVolumeSource
	for i, pw := range p.passwords {
		// The kubelet would keep a deleted Secret's password mounted if it were
		// required. It is the start script that insists on the required ones.
		projected.Sources = append(projected.Sources, corev1.VolumeProjection{Secret: &corev1.SecretProjection{
			LocalObjectReference: corev1.LocalObjectReference{Name: pw.Name},
			Items:                []corev1.KeyToPath{{Key: pw.Key, Path: strconv.Itoa(i)}},
			Optional:             new(true),
		}})
	}
	return corev1.Volume{Name: "tor-passwords", VolumeSource: corev1.VolumeSource{Projected: &projected}}
}

// requiredPasswords lists the files without which the start script stops.
func (p *Tor) requiredPasswords() string {
	var files []string
	for i, pw := range p.passwords {
		if !pw.optional {
			files = append(files, strconv.Itoa(i))
		}
	}
	return strings.Join(files, " ")
}
