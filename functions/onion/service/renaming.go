package service

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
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
	taken := r.Run.Index.Get(krm.ID{GroupKind: seal.SecretKind, Namespace: id.Namespace, Name: mounted})
	// A patch may have named something else on purpose.
	renamed := taken != nil && taken.Written != nil && taken.Written.ID.Name == written && mounted != written
	if own != nil && renamed && !strings.HasPrefix(mounted, own.ID.Name) {
		r.Report.Errorf(path.Child("name"), "kustomize takes %q for the Secret %s, not for %s; "+
			"give those two different names", written, mounted, own.ID)
	}
}

// checkDefaultKey reports whether a default key that is not in the input may be in the cluster.
// If kustomize has renamed it, that is an error, since an identity is not mounted on a guess.
func checkDefaultKey(r torpod.Reader) bool {
	written := cmp.Or(r.Parent.Written, r.Parent).ID.Name
	prefix, _, _ := strings.Cut(r.Parent.ID.Name, written)
	renamed := r.SuffixedSecret(prefix + written + api.OnionKeySecretSuffix)
	if renamed != nil {
		r.Report.Errorf(keyPath.Child("name"), "the default key does not follow kustomize's renaming to %s; "+
			"set this field to %s, and it will", renamed.ID, renamed.Written.ID.Name)
	}
	return renamed == nil
}
