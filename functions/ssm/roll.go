package ssm

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/yamltree"
)

var (
	rollPath      = annotationsPath.Key(api.RollAnnotation)
	unknownSuffix = "-" + strings.Repeat("0", seal.SuffixLength)
	suffixPattern = regexp.MustCompile(fmt.Sprintf(`^-[0-9a-f]{%d}$`, seal.SuffixLength))
)

// readRoll takes a generator's hash for the wish to roll. That hash covers a ConfigMap's references, not its values.
func (r *run) readRoll(s *source) {
	const longest = validation.DNS1123SubdomainMaxLength - len("-") - seal.SuffixLength
	name := s.object.ID.Name
	if s.isSecret() {
		s.rolls = s.readChoice(api.RollAnnotation, "true", "false") == "true"
	} else {
		s.rolls = krm.WithoutHash(name) != name
	}
	switch {
	case !s.rolls:
	case len(name) > longest:
		s.report.Errorf(namePath, "this leaves no room for the suffix of its pods' copy; use at most %d characters", longest)
	case !s.isSecret():
	case r.cfg.Sealing.Seed == "":
		r.RenderFindings.On(s.object).Errorf(rollPath,
			"without a seed, anyone could test guesses against the name's suffix; %s", seedCure)
	case strings.HasSuffix(name, api.OnionKeySecretSuffix):
		s.report.Errorf(rollPath, "an onion service's key must never change; remove this")
	default:
		// Under its own name the Secret has to take each new value, so only the copy can be immutable.
		s.immutable, s.sealed.Spec.Template.Immutable = s.sealed.Spec.Template.Immutable, nil
	}
}

// copySecret gives the source a second SealedSecret, as yet without entries, for its pods.
func (s *source) copySecret(name string) *seal.SealedSecret {
	rolled := *s.sealed
	rolled.Annotations = maps.Clone(s.sealed.Annotations)
	rolled.Spec.EncryptedData, rolled.Spec.Template.Immutable = map[string]string{}, s.immutable
	rolled.Rename(name)
	s.setCopy(&rolled)
	return &rolled
}

// copyConfigMap needs no key for its suffix, since the output shows the values.
func (s *source) copyConfigMap(filled *krm.Object) {
	var rolled corev1.ConfigMap
	filled.Peek(&rolled)
	sum := sha256.Sum256(fmt.Appendf(nil, "%q%q", rolled.Data, rolled.BinaryData)) // fmt sorts a map's keys
	rolled.ObjectMeta = metav1.ObjectMeta{
		Name:        fmt.Sprintf("%s-%x", rolled.Name, sum[:seal.SuffixLength/2]),
		Namespace:   s.object.ID.Namespace,
		Annotations: host.Inheritable(rolled.Annotations),
	}
	s.setCopy(&rolled)
}

// setCopy has Argo CD make the copy before its pods, and prune it only once the next one's pods are healthy.
func (s *source) setCopy(rolled krm.Child) {
	rolled.SetLabels(map[string]string{api.RolledLabel: "true"})
	host.AddSyncOption(rolled, s.object.Annotations, "PruneLast=true")
	waves := krm.Map(s.readers, func(reader *krm.Object) int { return host.SyncWave(reader.Annotations) })
	if earliest := slices.Min(waves); earliest < host.SyncWave(s.object.Annotations) { // there is no copy without readers
		rolled.GetAnnotations()[host.SyncWaveAnnotation] = strconv.Itoa(earliest)
	}
	s.rolled = rolled
}

// aliases let a patch for a Secret reach its copy, and one for the copy reach the Secret, even while it has no copy.
func (s *source) aliases() []string {
	switch {
	case s.rolled != nil:
		return []string{s.object.ID.Name, s.rolled.GetName()}
	case s.rolls:
		return []string{s.object.ID.Name + unknownSuffix}
	}
	return nil
}

func (r *run) findEarlierCopies() {
	r.earlierCopies, r.ownNames = map[krm.ID][]*krm.Object{}, map[string]string{}
	for _, o := range r.Index.OfKind(seal.SealedKind) {
		if id, isCopy := originalOf(o); isCopy && r.Index.Get(id) != nil {
			r.earlierCopies[id], r.ownNames[o.ID.Name] = append(r.earlierCopies[id], o), id.Name
		}
	}
}

// originalOf reports whether an object is a rolled copy, and of what.
func originalOf(o *krm.Object) (krm.ID, bool) {
	kind, name, _ := o.Owner()
	id := krm.ID{GroupKind: schema.GroupKind{Kind: kind}, Namespace: o.ID.Namespace, Name: name}
	suffix, hasName := strings.CutPrefix(o.ID.Name, name)
	mayRoll := id.GroupKind == krm.SecretKind || id.GroupKind == krm.ConfigMapKind
	return id, mayRoll && hasName && suffixPattern.MatchString(suffix)
}

// findReaders tells each source that rolls which objects are to get its copy.
func (r *run) findReaders(sources []*source) {
	for _, s := range sources {
		if s.rolls {
			s.readers = slices.DeleteFunc(slices.Clone(r.users()[s.object.ID]), (*krm.Object).RunsOnce)
		}
	}
}

// findUsers returns the objects whose pods use each Secret and ConfigMap, once for each use.
func (r *run) findUsers() map[krm.ID][]*krm.Object {
	users, output := map[krm.ID][]*krm.Object{}, r.Output()
	for i, uses := range parallel.Map(output, r.uses) {
		for _, use := range uses {
			users[use.ID] = append(users[use.ID], output[i])
		}
	}
	return users
}

// uses returns what an object's pods read, by its final identity. A parent's pods are in its children.
func (r *run) uses(o *krm.Object) (uses []krm.Use) {
	if r.IsParent(o) || o.IsLocalConfig() {
		return nil
	}
	for _, spec := range o.PodSpecs() {
		for _, use := range spec.Uses() {
			use.Name = cmp.Or(r.ownNames[use.Name], use.Name)
			if used, _ := r.Index.Resolve(o, use.ID); used != nil { // kustomize refuses a name that is ambiguous
				use.ID = used.ID
			}
			uses = append(uses, use)
		}
	}
	return uses
}

// follow points pods at the copies in the output. It also follows a copy whose Secret an earlier render left out.
func (r *run) follow(output []*krm.Object) {
	copies := map[krm.ID]string{}
	for i, o := range output {
		original, isCopy := originalOf(o)
		if !isCopy {
			continue
		}
		copies[original] = o.ID.Name
		for _, key := range host.HookAnnotations { // Argo CD prunes no hook, so an old copy would stay
			if o.Annotations[key] != "" {
				output[i] = output[i].WithAnnotation(key, "")
			}
		}
	}
	if len(copies)+len(r.ownNames) > 0 {
		copy(output, parallel.Map(output, func(o *krm.Object) *krm.Object { return r.renameIn(o, copies) }))
	}
}

func (r *run) renameIn(o *krm.Object, copies map[krm.ID]string) *krm.Object {
	hasCopy := func(use krm.Use) bool { return copies[use.ID] != "" && !o.RunsOnce() }
	isSecret := o.ID.GroupKind == krm.SecretKind || o.ID.GroupKind == seal.SealedKind
	if isSecret || len(r.ownNames) == 0 && !slices.ContainsFunc(r.uses(o), hasCopy) {
		return o
	}
	renamed := o.WithTree(yaml.CopyYNode(o.Tree()))
	// No field may name an earlier copy, since that is about to be pruned.
	yamltree.Walk(renamed.Tree(), func(n *yamltree.Node) { n.Value = cmp.Or(r.ownNames[n.Value], n.Value) })
	for _, use := range r.uses(renamed) {
		if hasCopy(use) {
			use.Node.Value = copies[use.ID]
		}
	}
	if reflect.DeepEqual(renamed.Tree(), o.Tree()) {
		return o
	}
	return renamed
}
