package tor

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/yamltree"
)

// readIncludes checks the further torrc files, and gives each its ConfigMap's final name.
func (p *Tor) readIncludes() {
	for i := range p.Spec.ConfigMapKeyRef {
		p.readInclude(&p.Spec.ConfigMapKeyRef[i], specPath.Child("configMapKeyRef").Index(i))
	}
}

func (p *Tor) readInclude(file *corev1.ConfigMapKeySelector, path *field.Path) {
	if len(validation.IsDNS1123Subdomain(file.Name)) > 0 {
		p.Report.Errorf(path.Child("name"), "%q is not a ConfigMap's name; name one in the Tor's namespace", file.Name)
	}
	if len(validation.IsConfigMapKey(file.Key)) > 0 {
		p.Report.Errorf(path.Child("key"), `an entry's name is required, of letters, digits, "-", "_" and "."`)
		return
	}
	id := krm.ID{GroupKind: schema.GroupKind{Kind: "ConfigMap"}, Namespace: p.Namespace, Name: file.Name}
	found := p.Run.Index.Resolve(p.Parent, id)
	if found == nil || found.ID.Namespace != p.Namespace {
		return
	}
	file.Name = found.ID.Name
	p.included = append(p.included, yamltree.Text(found.Tree(), "data", file.Key))
	has := func(entries string) bool { return yamltree.Get(found.Tree(), entries, file.Key) != nil }
	if !has("data") && !has("binaryData") && !ptr.Deref(file.Optional, false) {
		p.Report.Errorf(path.Child("key"), "%s%s has no entry %s; add it, or set optional: true",
			found.ID, found.SeeLocation(), file.Key)
	}
}

// includesVolume names the files so that tor, which sorts them, reads them in the order of the list.
func (p *Tor) includesVolume() corev1.Volume {
	var projected corev1.ProjectedVolumeSource
	for i, file := range p.Spec.ConfigMapKeyRef {
		projected.Sources = append(projected.Sources, corev1.VolumeProjection{ConfigMap: &corev1.ConfigMapProjection{
			LocalObjectReference: file.LocalObjectReference,
			Items:                []corev1.KeyToPath{{Key: file.Key, Path: fmt.Sprintf("%04d.conf", i)}},
			Optional:             file.Optional,
		}})
	}
	return corev1.Volume{Name: "tor-includes", VolumeSource: corev1.VolumeSource{Projected: &projected}}
}
