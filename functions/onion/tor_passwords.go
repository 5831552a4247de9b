package onion

import (
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/functions/onion/internal/listener"
)

// defaultPasswordEntry is where tor-controller put the password that it made.
const defaultPasswordEntry = "control"

var controlPath = specPath.Child("control")

// password says where a control password is, under its Secret's final name.
type password struct {
	v1alpha2.SecretReference
	optional bool
}

func (p *proxy) readPasswords(in *input) {
	control := &p.Spec.Control
	if len(control.Secret) > 0 {
		p.report.Errorf(controlPath.Child("secret"), "anyone who can read this resource would have the passwords; "+
			"move them to a Secret, which may hold SSM references, and name it in spec.control.secretRef")
	}
	if p.listeners.Get(listener.Control) == nil {
		return
	}
	if len(control.SecretRef) == 0 && len(control.Secret) == 0 {
		p.passwords = []password{p.readDefaultPassword(in)}
	}
	for i, selector := range control.SecretRef {
		p.passwords = append(p.passwords, p.readPassword(in, selector, controlPath.Child("secretRef").Index(i)))
	}
}

func (p *proxy) readDefaultPassword(in *input) password {
	var pw password
	pw.Name, pw.Key = p.Name+api.OnionKeySecretSuffix, defaultPasswordEntry
	if found := p.findSecret(in, pw.Name, in.first); found != nil {
		p.checkPassword(found, pw, controlPath)
	} else {
		p.report.Warnf(controlPath, "the password is the entry %s of the Secret %s, which is not in the input, and "+
			"precast makes none; add that Secret, or name one in spec.control.secretRef", pw.Key, pw.Name)
	}
	return pw
}

// readPassword leaves a Secret that is not in the input to the start script.
func (p *proxy) readPassword(in *input, selector corev1.SecretKeySelector, path *field.Path) password {
	pw := password{optional: ptr.Deref(selector.Optional, false)}
	pw.Name, pw.Key = selector.Name, selector.Key
	if pw.Key == "" {
		p.report.Errorf(path.Child("key"), "the entry that holds the password is required; name it")
	} else if p.checkSecretReference(pw.SecretReference, path) {
		if found := p.resolveSecret(in, pw.Name); found != nil {
			pw.Name = found.ID.Name
			p.checkPassword(found, pw, path)
		}
	}
	return pw
}

func (p *proxy) checkPassword(found *secret, pw password, path *field.Path) {
	if isImmutable(found) {
		p.report.Notef(path, "the Secret %s is immutable, so a node may go on mounting its old password after you "+
			`replace it; give a new password a new name, or remove "immutable"`, found.ID.Name)
	}
	if _, has := found.Entries[pw.Key]; !has && pw.optional {
		return
	}
	if entry := p.firstEntry(found, []string{pw.Key}, path); entry.Known && strings.Trim(entry.Text.Reveal(), "\n") == "" {
		p.report.Errorf(path, "the entry %s of %s%s is empty, so anyone could control tor; put a password there",
			pw.Key, found.ID, found.SeeLocation())
	}
}

// passwordsVolume holds each password in a file that is named after its place in the list.
func (p *proxy) passwordsVolume() corev1.Volume {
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
func (p *proxy) requiredPasswords() string {
	var files []string
	for i, pw := range p.passwords {
		if !pw.optional {
			files = append(files, strconv.Itoa(i))
		}
	}
	return strings.Join(files, " ")
}
