package ssm

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/seal"
)

var (
	rollPath      = annotationsPath.Key(api.RollAnnotation)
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
func (s *source) copyConfigMap() {
	var rolled corev1.ConfigMap
	s.filledConfigMap().Peek(&rolled)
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
	own := host.SyncWave(s.object.Annotations)
	earliest := own
	for _, reader := range s.readers {
		earliest = min(earliest, host.SyncWave(reader.Annotations))
	}
	if earliest < own {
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
		return []string{s.object.ID.Name + "-" + strings.Repeat("0", seal.SuffixLength)}
	}
	return nil
}

// earlierCopies returns the copies that an earlier run made, by their Secret, if that is in the input.
func (r *run) earlierCopies() map[krm.ID][]*krm.Object {
	copies := map[krm.ID][]*krm.Object{}
	for _, o := range r.Index.OfKind(seal.SealedKind) {
		if id, isCopy := originalOf(o); isCopy && r.Index.Get(id) != nil {
			copies[id] = append(copies[id], o)
		}
	}
	return copies
}

// originalOf reports whether an object is a rolled copy, and of what.
func originalOf(o *krm.Object) (krm.ID, bool) {
	kind, name, _ := o.Owner()
	id := krm.ID{GroupKind: schema.GroupKind{Kind: kind}, Namespace: o.ID.Namespace, Name: name}
	suffix, hasName := strings.CutPrefix(o.ID.Name, name)
	mayRoll := id.GroupKind == krm.SecretKind || id.GroupKind == krm.ConfigMapKind
	return id, mayRoll && hasName && suffixPattern.MatchString(suffix)
}
