package service

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/functions/onion/internal/torpod"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/seal"
)

// checkRenaming catches kustomize pointing a field at another base's Secret,
// when the service's own base has a SealedSecret of that name. kustomize
// settles the names of each kind apart, so it never weighs the two.
func checkRenaming(r torpod.Reader, mounted []v1alpha2.SecretReference, path *field.Path) {
	id, original := r.Parent.ID, r.Parent.Written
	if original == nil || original.ID.Name == id.Name || len(r.Run.Index.OfKind(seal.SealedKind)) == 0 {
		return
	}
	var written v1alpha2.OnionService
	original.Peek(&written)
	prefix, suffix, _ := strings.Cut(id.Name, written.Name)
	references := written.Spec.AuthorizedClients
	if path == keyPath {
		references = []v1alpha2.SecretReference{written.Spec.PrivateKeySecret}
	}
	for i := range min(len(mounted), len(references)) {
		name, at := references[i].Name, path
		if path != keyPath {
			at = path.Index(i)
		}
		own := r.Run.Index.Get(krm.ID{GroupKind: seal.SealedKind, Namespace: id.Namespace, Name: prefix + name + suffix})
		// A patch may have named something else on purpose.
		if name != "" && own != nil && !strings.HasPrefix(mounted[i].Name, own.ID.Name) && wasCalled(r, mounted[i].Name, name) {
			r.Report.Errorf(at.Child("name"), "kustomize takes %q for the Secret %s, not for %s; "+
				"give those two different names", name, mounted[i].Name, own.ID)
		}
	}
}

// wasCalled reports whether the Secret that is now called name may have been written as former.
func wasCalled(r torpod.Reader, name, former string) bool {
	o := r.Run.Index.Get(krm.ID{GroupKind: seal.SecretKind, Namespace: r.Parent.ID.Namespace, Name: name})
	if o != nil && o.Written == nil { // a generated Secret was never written out
		return strings.Contains(name, former)
	}
	return o != nil && o.Written.ID.Name == former && name != former
}
