package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
)

// reasonPending marks a blocker that may pass by itself.
const reasonPending = "Pending"

// Verify waits for the deploy to settle, and compares the cluster with the
// manifests and the backup. It changes nothing, and returns [ErrBlocked] on any fault.
func (m *Migration) Verify(ctx context.Context, backupDir string) error {
	backup, err := m.openBackup(ctx, backupDir)
	if err != nil {
		return err
	}
	rendered, err := m.render(ctx, krm.Describe, nil)
	if err != nil {
		return err
	}
	var v verifier
	err = m.await(ctx, func() (string, error) {
		s, err := m.survey(ctx)
		if err != nil {
			return "", err
		}
		s.compare(rendered)
		v = verify(s, backup.saved)
		return v.pending(), nil
	})
	if _, late := errors.AsType[timeoutError](err); err != nil && !late {
		return err
	}
	if err := m.refuse(v.findings); err != nil {
		return err
	}
	m.printf("Verified %s: %s, %s, %s and %s are as they were, and no field is left to an operator.",
		count(v.checked["parent"], "parent"), count(v.checked["key"], "key"), count(v.checked["IP"], "Service IP"),
		count(v.checked["hijack"], "hijacked name"), count(v.checked["Secret"], "Secret"))
	return nil
}

type verifier struct {
	checker
	saved   objects
	writer  *object
	checked map[string]int
}

func verify(s *survey, saved objects) verifier {
	v := verifier{checker: checker{s, new(findings)}, saved: saved, writer: s.statusWriter(), checked: map[string]int{}}
	for _, op := range s.operators() {
		v.checkStopped(op)
	}
	for _, f := range s.families(s.operators()...) {
		switch {
		case s.isLeftBehind(f):
			v.block("NotInManifests", f.id, "no operator runs it, and the manifests render nothing for it", v.leftBehindCure(f))
		case len(f.rendered) > 0:
			v.checked["parent"]++
			v.verifyFamily(f)
		}
	}
	return v
}

// pending returns what to wait for, or "" if waiting cannot help.
func (v verifier) pending() string {
	if len(v.Blockers) == 0 || slices.ContainsFunc(v.Blockers, func(f finding) bool { return f.Reason != reasonPending }) {
		return ""
	}
	first := v.Blockers[0]
	return fmt.Sprintf("%s, such as %s: %s", count(len(v.Blockers), "check"), first.Object, first.Message)
}

func (v verifier) verifyFamily(f *family) {
	for _, key := range v.ownedKeys(f) {
		v.block("KeyOwned", key, "it would be deleted with "+f.id.String(), "Run `precast-migrate handover`")
	}
	deployed := true
	for _, child := range f.rendered {
		if live := v.live[child.id()]; isMarked(live) {
			v.verifyChild(live)
		} else if deployed {
			deployed = false
			v.block(reasonPending, child, "it is not deployed", "Deploy precast's output, and see your deploy tool's log")
		}
	}
	if !deployed {
		return
	}
	if f.kind == secretKind {
		v.verifySecret(f)
		return
	}
	v.verifyAddress(f)
	if v.rendered[f.id] != nil {
		v.verifyStatus(f)
	}
}

func (v verifier) verifyChild(live *object) {
	owner := v.ownerOf(live)
	former := formerManagers(live, owner)
	receipt, _ := findReceipt(live)
	applier := managerOf(live, "f:metadata", "f:annotations", "f:"+api.OwnerAnnotation)
	switch holder := receipt.text("manager"); {
	case owner != nil || former.Len() > 0:
		v.block("FieldsLeft", live,
			fmt.Sprintf("it still has the operator's owner reference or fields (%s)", join(sets.List(former))),
			"Run `precast-migrate handover`, and deploy again")
	case receipt != nil && holder != applier:
		v.block("FieldsLeft", live,
			fmt.Sprintf("the operator's fields were given to %q, but %q deployed it", holder, applier),
			"Run `precast-migrate handover` with the right --deployer, and deploy again with a server-side apply")
	case receipt != nil && live.is(deploymentKind):
		// Of other kinds, a deploy tool may rightly find nothing to apply.
		v.block(reasonPending, live, "it has not been deployed since the handover, and keeps the operator's fields",
			"Deploy again")
	case live.is(deploymentKind) && !isRolledOut(live):
		v.block(reasonPending, live, "its rollout has not ended", "See its pods' events and logs")
	}
	if live.is(serviceKind) {
		v.verifyService(live)
	}
}

func (v verifier) verifyService(live *object) {
	saved := v.saved[live.id()]
	if saved == nil {
		return
	}
	v.checked["IP"]++
	if was, is := saved.text("spec", "clusterIP"), live.text("spec", "clusterIP"); was != is {
		v.block("IPChanged", live, fmt.Sprintf("its IP was %s, and is %s", was, is),
			"It was deleted and made again. Update what names the old IP, or make it again with that spec.clusterIP")
	}
	was, is := saved.label(api.HijackLabel), live.label(api.HijackLabel)
	if was == api.HijackOn && is != was {
		v.block("HijackLost", live, fmt.Sprintf("its hijack label is %q, so DNS goes round the gateway", is),
			"Set hijackDns: true, and see that the status writer runs")
	} else if was == api.HijackOff && is == api.HijackOn {
		v.note(live, "its name is hijacked now, and was not before", "")
	}
	if is == api.HijackOn {
		v.checked["hijack"]++
		v.verifyRule(live)
	}
}

// verifyRule looks where the status writer's flags say that it writes CoreDNS's rules.
func (v verifier) verifyRule(service *object) {
	if v.writer == nil {
		return
	}
	flags := v.settingsOf(nil, v.writer)
	namespace, name, writes := strings.Cut(flags.flagOr("coredns-configmap", "kube-system/coredns-custom"), "/")
	rules := v.live[configMapKind.id(namespace, name)].text("data", flags.flagOr("coredns-key", "precast.override"))
	rule := fmt.Sprintf(" %s %s.%s.svc.", hostOf(service), service.GetName(), service.GetNamespace())
	if writes && !strings.Contains(rules, rule) {
		v.block(reasonPending, service, fmt.Sprintf("the ConfigMap %s/%s has no rule for it", namespace, name),
			"See the status writer's log, and keep CoreDNS's plugin until there is one")
	}
}

func (v verifier) verifyAddress(f *family) {
	deployment := v.live[f.renderedDeployment().id()]
	place, mounts := mountedKey(deployment)
	if !mounts {
		return
	}
	v.checked["key"]++
	key, err := place.read(v.live)
	if err != nil {
		v.block(cmp.Or(v.pendingIfSealed(place.secret), "KeyUnusable"), f.id, err.Error(),
			"Restore it from the backup's folder "+keysFolder+" with `kubectl create -f`")
		return
	}
	before := place
	if parent := v.saved[f.id]; parent != nil {
		before = keyPlaceOf(parent)
	}
	for _, other := range [][2]string{
		{"the backup has", before.address(v.saved)},
		{"the pin is", deployment.annotation(api.OnionAddressAnnotation)},
	} {
		if other[1] != "" && other[1] != string(key.Address()) {
			v.block("AddressChanged", f.id, fmt.Sprintf("its key is for %s, but %s %s", key.Address(), other[0], other[1]),
				"Restore the key from the backup's folder "+keysFolder+" with `kubectl replace -f`")
			return
		}
	}
}

// pendingIfSealed allows for a Secret that the Sealed Secrets controller has yet to make.
func (v verifier) pendingIfSealed(secret krm.ID) string {
	if v.live[secret] == nil && v.isInManifests(secret) {
		return reasonPending
	}
	return ""
}

func (v verifier) verifyStatus(f *family) {
	switch ready := conditionOf(f.parent, "Ready"); {
	case ready == nil || f.parent.number("status", "observedGeneration") != f.parent.GetGeneration():
		v.block(reasonPending, f.id, "it has no status", "See that the status writer runs, with the CRD of this kind")
	case ready.text("status") != "True":
		v.block(reasonPending, f.id, "it is not ready", ready.text("message"))
	}
}

func (v verifier) verifySecret(f *family) {
	sealed := v.live[f.rendered[0].id()]
	live, synced := v.live[secretKind.id(sealed.GetNamespace(), sealed.GetName())], conditionOf(sealed, "Synced")
	switch {
	case strings.Contains(synced.text("message"), "is not managed"):
		v.block(reasonPending, sealed, "Sealed Secrets refused the Secret, which was not handed over first",
			"Run `precast-migrate handover`, then restart that controller: it does not try again by itself")
	case synced.text("status") != "True" || live == nil:
		v.block(reasonPending, sealed, "it is not synced", "See its status, and the Sealed Secrets controller's log")
	case v.saved[f.id] != nil:
		v.checked["Secret"]++
		v.verifyEntries(live, v.saved[f.id])
	}
}

func (v verifier) verifyEntries(live, saved *object) {
	if lost := missingFrom(live.keys("data"), saved.keys("data")); len(lost) > 0 {
		v.block("EntryLost", live, "it has lost the entry "+join(lost),
			"Add the entry to the manifests. Its value is in the backup's folder "+secretsFolder)
	}
	changed := slices.DeleteFunc(live.keys("data"), func(key string) bool {
		return saved.entry(key) == nil || reflect.DeepEqual(saved.entry(key), live.entry(key))
	})
	if len(changed) > 0 {
		v.note(live, "the entry "+join(changed)+" has another value than in the backup",
			"That is right if the parameter has changed, or if aws-ssm did not decrypt it")
	}
}

func conditionOf(o *object, conditionType string) *object {
	for _, condition := range o.items("status", "conditions") {
		if condition.text("type") == conditionType {
			return condition
		}
	}
	return nil
}

// statusWriter returns the Deployment of precast-status, or nil.
func (s *survey) statusWriter() *object {
	for _, deployment := range s.live.sorted(deploymentKind) {
		if deployment.label(nameLabel) == api.StatusWriterServiceAccount && !isMarked(deployment) {
			return deployment
		}
	}
	return nil
}
