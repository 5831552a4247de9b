package onion

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/internal/krm"
)

// checkRenaming catches kustomize pointing a field at another base's Secret,
// when the service's own base has a SealedSecret of that name. kustomize
// settles the names of each kind apart, so it never weighs the two.
func (s *service) checkRenaming(in *input) {
	original := s.parent.Written
	if original == nil || original.ID.Name == s.Name || len(in.index.OfKind(sealedSecretKind)) == 0 {
		return
	}
	var written v1alpha2.OnionService
	original.Peek(&written)
	prefix, suffix, _ := strings.Cut(s.Name, written.Name)

	check := func(name, mounted string, path *field.Path) {
		own := in.index.Get(krm.ID{GroupKind: sealedSecretKind, Namespace: s.Namespace, Name: prefix + name + suffix})
		// A patch may have named something else on purpose.
		if own != nil && !strings.HasPrefix(mounted, own.ID.Name) && in.wasCalled(mounted, s.Namespace, name) {
			s.report.Errorf(path.Child("name"), "kustomize takes %q for the Secret %s, not for %s; "+
				"give those two different names",
				name, mounted, own.ID)
		}
	}
	if name := written.Spec.PrivateKeySecret.Name; name != "" {
		check(name, s.key.Name, keyPath)
	}
	for i := range min(len(s.clients), len(written.Spec.AuthorizedClients)) {
		check(written.Spec.AuthorizedClients[i].Name, s.clients[i].Name, clientsPath.Index(i))
	}
}

// wasCalled reports whether the Secret that is now called name may have been written as former.
func (in *input) wasCalled(name, namespace, former string) bool {
	o := in.index.Get(krm.ID{GroupKind: secretKind, Namespace: namespace, Name: name})
	if o != nil && o.Written == nil { // a generated Secret was never written out
		return strings.Contains(name, former)
	}
	return o != nil && o.Written.ID.Name == former && name != former
}
