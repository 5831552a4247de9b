package review

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/yamltree"
)

var (
	// watchedSections decide what is read, from where, and who can open it. The other settings show in the children.
	watchedSections = []string{"sealing", "ssm", "secretsManager", "limits"}
	// statedApart do not count, or have facts of their own.
	statedApart = []string{
		"ssm.timeout", "sealing.certificate", "sealing.certificateFile", "sealing.seed", "sealing.scope",
	}

	hasSetting     = krm.Setting(krm.TopicSetting, "the setting {key} changes from {old} to {value}")
	hasScope       = krm.Setting(krm.TopicScope, "the default scope changes from {old} to {value}")
	hasCertificate = krm.Setting(krm.TopicCertificate,
		"the sealing certificate changes from {old} to {value}; whoever has its key can read every value")
	hasItsOwn = krm.Setting(krm.TopicSetting, "each has its own {keys}")
)

// settingFacts reads the certificate's file. cfg is nil for a side that does not exist.
func settingFacts(cfg *config.Config) []krm.Fact {
	if cfg == nil {
		return nil
	}
	facts := []krm.Fact{hasScope.Of("", cmp.Or(cfg.Sealing.Scope, string(seal.Strict)))}
	// This is what `openssl x509 -fingerprint -sha256` prints. It is whole, since a part could be matched on purpose.
	if certificate, err := seal.ReadCertificate(cfg); err == nil {
		fingerprint := strings.ReplaceAll(fmt.Sprintf("% X", sha256.Sum256(certificate.Raw)), " ", ":")
		facts = append(facts, hasCertificate.Of("", fingerprint))
	}
	spec := yamltree.FromStruct(&cfg.PrecastSpec)
	for _, section := range watchedSections {
		for key, value := range yamltree.Pairs(yamltree.Get(spec, section)) {
			// A path is compared as it is written, since in cfg it differs between two checkouts.
			source := cfg.Source(field.NewPath("spec", section, key.Value))
			if source != nil && strings.HasSuffix(key.Value, "File") {
				value = yamltree.Get(source.Tree(), "spec", section, key.Value)
			}
			if name := section + "." + key.Value; !slices.Contains(statedApart, name) {
				facts = append(facts, hasSetting.Of(name, oneLine(value)))
			}
		}
	}
	return facts
}

// ofEnvironment folds what each environment has for itself into one alert. What their
// manifests read shows in the references, whose variables and versions would hide it here.
func ofEnvironment(facts []krm.Fact, cfg *config.Config) (kept []krm.Fact) {
	for _, fact := range facts {
		switch {
		case fact.Label == nil:
		case fact.Label.Topic == krm.TopicCertificate || fact.Label.Topic == krm.TopicSeed:
			fact = krm.Fact{Label: hasItsOwn, Key: krm.Phrase(fact.Label.Topic), Hidden: string(fact.Value)}
		case fact.Label == hasSetting && fact.Key == krm.Quote("ssm.lockFile"):
			fact = krm.Fact{Label: hasItsOwn, Key: "lock file", Hidden: cfg.SSM.LockFile}
		case fact.Label.Topic == krm.TopicParameter, fact.Label.Topic == krm.TopicRotation,
			fact.Label.Topic == krm.TopicPlaintext && fact.Object.GroupKind == krm.ConfigMapKind:
			continue
		}
		kept = append(kept, fact)
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Variables)) {
		kept = append(kept, krm.Fact{Label: hasItsOwn, Key: krm.Words("variable %s", name), Hidden: cfg.Variables[name]})
	}
	return kept
}

func oneLine(value *yamltree.Node) string {
	if !yamltree.IsNested(value) {
		return yamltree.Text(value)
	}
	text, _ := json.Marshal(yamltree.ToJSON(value)) // it was decoded, so it can be encoded
	return string(text)
}

const patchesChange = "what patches do to it changes, in {keys}"

// A patch can undo any fact that is not read from the children, and one
// that is taken away may have been what kept a child safe.
var (
	isPatched = &krm.Label{Topic: krm.TopicPatch, Added: patchesChange, Changed: patchesChange, Removed: patchesChange}
	isDeleted = &krm.Label{Topic: krm.TopicPatch, Added: "a patch deletes it", Removed: "a patch no longer deletes it"}
)

// harmlessFields, anywhere under spec, only size or place pods.
var harmlessFields = []string{
	"affinity", "behavior", "maxReplicas", "maxUnavailable", "metrics", "minAvailable", "minReplicas", "nodeSelector",
	"priorityClassName", "replicas", "resources", "revisionHistoryLimit", "strategy", "terminationGracePeriodSeconds",
	"tolerations", "topologySpreadConstraints",
}

// patchFacts has one for each field of a child that patches set, and one for each child that they delete.
func patchFacts(family krm.Family) (facts []krm.Fact) {
	for _, child := range family.Unpatched {
		id := krm.IDOf(child)
		i := slices.IndexFunc(family.Children, func(c krm.Child) bool { return krm.IDOf(c) == id })
		if i < 0 {
			facts = append(facts, krm.Fact{Object: id, Label: isDeleted})
		} else if family.Children[i] != child {
			facts = append(facts, fieldFacts(child, family.Children[i])...)
		}
	}
	return facts
}

func fieldFacts(child, patched krm.Child) (facts []krm.Fact) {
	before, after := fields{}, fields{}
	before.add(nil, krm.FromChild(child).Tree())
	after.add(nil, krm.FromChild(patched).Tree())
	for _, path := range sets.List(sets.KeySet(before).Union(sets.KeySet(after))) {
		if before[path] != after[path] {
			facts = append(facts, krm.Fact{Object: krm.IDOf(child), Label: isPatched, Key: krm.Quote(path), Hidden: after[path]})
		}
	}
	return facts
}

// fields has the values that are not harmless, by path.
type fields map[string]string

// add tells a list's items apart by their names, which hold still when the parent adds one. Any other is one value.
func (f fields) add(path *field.Path, n *yamltree.Node) {
	items := yamltree.Items(n)
	names := krm.Map(items, func(item *yamltree.Node) string { return yamltree.Text(item, "name") })
	if len(n.Content) == 0 || len(sets.New(names...).Delete("")) < len(items) {
		f[path.String()] = "=" + oneLine(n)
		return
	}
	for i, item := range items {
		f.add(path.Key(names[i]), item)
	}
	for key, value := range yamltree.Pairs(n) {
		if path == nil || path.Root().String() != "spec" || !slices.Contains(harmlessFields, key.Value) {
			f.add(path.Child(key.Value), value)
		}
	}
}
