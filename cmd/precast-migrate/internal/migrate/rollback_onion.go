package migrate

import (
	"encoding/base64"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/precast-krm/precast/internal/onionkey"
)

// returnKey sees to it that tor-controller finds the key, since it makes a new identity for a missing one.
func (r *rollback) returnKey(f *family) {
	place := keyPlaceOf(f.parent)
	live, saved := r.live[place.secret], r.backup.saved[place.secret]
	restoring := func(c change) bool { return c.target == place.secret }
	switch {
	case slices.ContainsFunc(r.returns, restoring): // for another service with the same key
	case live == nil && saved != nil:
		r.restore(saved)
	case !f.hasKey() || live == nil && len(f.children) == 0:
	case live == nil:
		r.block("KeyUnusable", f.id,
			fmt.Sprintf("its key, %s, is in neither the cluster nor the backup, so tor-controller would make a new identity",
				place.secret), keyCure)
	case saved == nil:
		r.block("BackupStale", f.id, fmt.Sprintf("its key, %s, is not in the backup", place.secret),
			"Run `precast-migrate backup "+r.backup.dir+"` again")
	case place.address(r.live) != place.address(r.backup.saved):
		r.block("AddressChanged", f.id, fmt.Sprintf("%s is not the key of %s, which the backup has",
			place.secret, place.address(r.backup.saved)),
			"If the backup is right, delete that Secret, and rollback restores it. If the cluster is, back up again")
	default:
		r.completeKey(place, live)
	}
}

// completeKey is for a key that came from Parameter Store. It lacks entries that the operator's
// pod mounts, and would be deleted with its SealedSecret when the manifests are reverted.
func (r *rollback) completeKey(place keyPlace, live *object) {
	key, err := place.read(r.live)
	if err != nil {
		return // It is as the backup has it.
	}
	sealed := r.sealedFor(place.secret)
	if sealed == nil && isUnsealed(live) {
		r.note(live, "this key is deleted with its SealedSecret, and tor-controller would then make a new identity",
			"Keep that SealedSecret in the manifests when you revert them")
	}
	complete := func(o *object) {
		if sealed != nil && isUnsealed(o) {
			disown(o, sealed)
		}
		if place.entry != onionkey.KeyFileEntry || o.entry(addressEntry) != nil {
			return
		}
		for entry, value := range key.Entries() {
			o.set(base64.StdEncoding.EncodeToString(value), "data", entry)
		}
	}
	if !leavesUnchanged(complete, live) {
		r.returns = append(r.returns, edit(live, "make it a key as tor-controller keeps them", complete))
	}
	r.deleteSealed(sealed)
}

// returnClients has tor-controller copy the clients' keys again, so that a revoked client stays out.
// It skips a client that it cannot find, and publishes a service that has none left.
func (r *rollback) returnClients(f *family) {
	admitted, deployed := r.admitted(f), isMarked(f.deployment())
	if f.kind != onionKind || admitted != nil && !deployed {
		return
	}
	listed := listedClients(f.parent)
	if len(listed) == 0 && len(mountedClients(f.deployment())) > 0 {
		r.block("WouldBecomePublic", f.id, "its pod admits only clients, "+
			"and the spec that tor-controller would read lists none",
			"Apply the OnionService with its spec.authorizedClients")
	}
	for _, client := range listed {
		if err := client.check(r.live); err != nil {
			r.block("ClientMissing", f.id, err.Error()+", and tor-controller would go on without that client",
				"Make the Secret, or take the client out of spec.authorizedClients. The backup may hold it")
		}
	}
	if admitted != nil {
		const what = "delete, for tor-controller to copy the clients' keys again"
		r.returns = append(r.returns, deletion(admitted, what, metav1.DeletePropagationBackground))
	}
}
