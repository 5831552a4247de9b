package review

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/yamltree"
)

const nowRuns = "its container {key} now runs {value}"

var (
	runs = &krm.Label{Topic: krm.TopicImage, Added: nowRuns, Changed: nowRuns, Routine: true}
	gets = &krm.Label{Topic: krm.TopicSecretUse, Added: "its container {key}"}
	// The alerts about a new parent already name the Secrets that it needs.
	getsItsOwn = &krm.Label{Topic: krm.TopicSecretUse, Added: gets.Added, Routine: true}
	uses       = &krm.Label{Topic: krm.TopicSecretUse, Stranded: "it still uses {key}, which is removed"}

	// These are effects, and not alerts.
	hasTemplate = &krm.Label{Topic: "restart", Changed: "its pods restart"}
	hasRead     = &krm.Label{Topic: "stale", Changed: "its pods keep the old values of {keys} until someone restarts them"}
)

// podReader finds the facts of the pods that a change may touch.
type podReader struct {
	masker *Masker
	// changed has the objects that differ, and namespaces those in which a Secret or ConfigMap does.
	changed    map[krm.ID]bool
	namespaces map[string]bool
	// guarded has the Secrets that the new side seals, or that hold an onion key.
	guarded map[krm.ID]bool
	// needed has each parent with each Secret that its own facts speak of.
	needed map[[2]krm.ID]bool
}

func newPodReader(after *view, changes []Difference, masker *Masker) *podReader {
	r := &podReader{
		masker: masker, changed: map[krm.ID]bool{}, namespaces: map[string]bool{},
		guarded: maps.Clone(after.parents), needed: map[[2]krm.ID]bool{},
	}
	for _, change := range changes {
		// The pods of any other parent restart when its own ConfigMap changes.
		r.changed[change.Object] = !holdsValues(change.Object) || holdsValues(change.top())
		if holdsValues(change.top()) {
			r.namespaces[change.Object.Namespace] = true
		}
	}
	for _, fact := range after.facts {
		if fact.Needs.GroupKind == krm.SecretKind {
			r.needed[[2]krm.ID{fact.Object, fact.Needs}] = true
			r.guarded[fact.Needs] = r.guarded[fact.Needs] || fact.Label.Topic == krm.TopicAddress
		}
	}
	return r
}

// read adds to a side's facts, and returns those that give the effects.
func (r *podReader) read(v *view) (running []krm.Fact) {
	var ids []krm.ID
	values := map[krm.ID]entries{}
	for id, objects := range v.objects {
		switch {
		case holdsValues(id) && r.changed[id]:
			values[asRead(id)] = r.entriesOf(objects[0])
		case v.parents[id] || holdsValues(id): // a parent's template is read in its children
		case r.changed[id] || r.namespaces[id.Namespace]:
			ids = append(ids, id)
		}
	}
	slices.SortFunc(ids, krm.ID.Compare)
	for _, id := range ids {
		for _, o := range v.objects[id] {
			o = o.WithTree(o.Tree()) // or a child's would be built for each use
			for _, spec := range o.PodSpecs() {
				r.addFacts(v, id, spec)
				running = append(running, runningFacts(v, o, spec, values)...)
			}
		}
	}
	return running
}

// addFacts finds new code beside a key or in the path of outbound traffic, and new readers of a guarded Secret.
func (r *podReader) addFacts(v *view, id krm.ID, spec krm.PodSpec) {
	add := func(fact krm.Fact) {
		fact.Object = id
		v.facts = append(v.facts, fact)
	}
	parent, isChild := v.parentOf[id]
	for _, container := range spec.Containers() {
		if isChild { // an app's own image changes with every release
			add(runs.Of(container.Name, container.Image))
		}
		for _, use := range container.Uses {
			secret, label := v.written(use.ID), gets
			if r.needed[[2]krm.ID{parent, secret}] {
				label = getsItsOwn
			}
			if secret.GroupKind == krm.SecretKind && r.guarded[secret] {
				add(krm.Fact{Label: label, Key: krm.Words("%s newly gets the values of %s", container.Name, secret.Name)})
			}
		}
	}
	for _, use := range spec.Uses() {
		if needed := v.written(use.ID); !r.needed[[2]krm.ID{parent, needed}] {
			add(krm.Fact{Label: uses, Key: krm.Quote(needed.String()), Needs: needed})
		}
	}
}

// runningFacts say what the pods were started from. What they have read is a part of their
// template, so it is compared only if that stays the same, which is when they do not restart.
func runningFacts(v *view, o *krm.Object, spec krm.PodSpec, values map[krm.ID]entries) (facts []krm.Fact) {
	tree := o.Tree()
	template := yamltree.Get(tree, "spec", "template")
	if o.RunsOnce() || template == nil && o.ID.Kind != "Pod" {
		return nil
	}
	var version string
	keepsPods := o.ID.Kind == "ReplicaSet" || yamltree.Text(tree, "spec", "paused") == "true" ||
		yamltree.Text(tree, "spec", "updateStrategy", "type") == "OnDelete"
	if template != nil && !keepsPods {
		version = digest(oneLine(template))
		facts = append(facts, krm.Fact{Object: o.ID, Label: hasTemplate, Hidden: version})
	}
	for _, container := range spec.Containers() {
		for _, use := range container.Uses {
			id := v.written(use.ID)
			facts = append(facts, krm.Fact{
				Object: o.ID, Part: krm.Phrase(version), Label: hasRead, Key: krm.Quote(id.String()),
				Hidden: cmp.Or(values[id][use.Key], values[id][allEntries]),
			})
		}
	}
	return facts
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// entries has a digest of each entry of a Secret or ConfigMap, and one of them all. That also
// stands for an entry that is not known, as only a parameter may tell its key.
type entries map[string]string

const allEntries = ""

// entriesOf stays the same when the same values are sealed anew.
func (r *podReader) entriesOf(o *krm.Object) entries {
	withoutCiphertext := func(token string, of krm.Unknown) string {
		if of == krm.UnknownCiphertext {
			return ""
		}
		return token
	}
	all, tree := entries{}, o.Tree()
	for _, path := range []string{"data", "stringData", "binaryData", "spec.encryptedData", "spec.template.data"} {
		for key, value := range yamltree.Pairs(yamltree.Get(tree, strings.Split(path, ".")...)) {
			all[key.Value] = digest(r.masker.replace(oneLine(value), withoutCiphertext))
		}
	}
	all[allEntries] = digest(fmt.Sprint(all)) // fmt sorts a map's keys
	for key := range yamltree.Pairs(yamltree.Get(tree, "spec", "template", "data")) {
		delete(all, key.Value) // it may be made of any others
	}
	return all
}
