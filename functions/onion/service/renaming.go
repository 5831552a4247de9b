package service

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/functions/onion/internal/torpod"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/seal"
)

// writtenSpec returns the parent's spec as its file has it, if kustomize has renamed the parent.
func writtenSpec(r torpod.Reader) v1alpha2.OnionServiceSpec {
	var written v1alpha2.OnionService
	if original := r.Parent.Written; original != nil && original.ID.Name != r.Parent.ID.Name {
		original.Peek(&written)
	}
	return written.Spec
}

// checkRenaming catches kustomize pointing a field at another base's Secret,
// when the service's own base has a SealedSecret of that name. kustomize
// settles the names of each kind apart, so it never weighs the two.
func checkRenaming(r torpod.Reader, written, mounted string, path *field.Path) {
	if written == "" {
		return
	}
	id := r.Parent.ID
	prefix, suffix, _ := strings.Cut(id.Name, r.Parent.Written.ID.Name)
	own := r.Run.Index.Get(krm.ID{GroupKind: seal.SealedKind, Namespace: id.Namespace, Name: prefix + written + suffix})
	// A patch may have named something else on purpose.
	if own != nil && !strings.HasPrefix(mounted, own.ID.Name) && wasCalled(r, mounted, written) {
		r.Report.Errorf(path.Child("name"), "kustomize takes %q for the Secret %s, not for %s; "+
			"give those two different names", written, mounted, own.ID)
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
