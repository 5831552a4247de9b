package ssm

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/seal"
)

// unknownSuffix stands for the suffix in a diff, which has no values.
const unknownSuffix = "xxxxxxxxxx"

var (
	rollPath      = annotationsPath.Key(api.RollAnnotation)
	suffixPattern = regexp.MustCompile(fmt.Sprintf(`^-[0-9a-f]{%d}$`, seal.SuffixLength))
)

func (r *run) checkRoll(s *source) {
	const longest = validation.DNS1123SubdomainMaxLength - len("-") - seal.SuffixLength
	switch name := s.object.ID.Name; {
	case !s.rolls:
	case r.cfg.Sealing.Seed == "" && r.Mode == krm.Render:
		s.report.Errorf(rollPath, "without a seed, anyone could test guesses against the name's suffix; %s", seedCure)
	case len(name) > longest:
		s.report.Errorf(namePath, "this leaves no room for the suffix of %s; use at most %d characters",
			api.RollAnnotation, longest)
	case strings.HasSuffix(name, api.OnionKeySecretSuffix):
		s.report.Errorf(rollPath, "an onion service finds its key by this name, and the key must never change; remove this")
	}
}

func (s *source) addSuffix(suffix string) { s.sealed.Rename(s.object.ID.Name + "-" + suffix) }

// rolledChildren returns the SealedSecrets to which an earlier run gave a suffix, by their Secret.
func (r *run) rolledChildren() map[krm.ID][]*krm.Object {
	children := map[krm.ID][]*krm.Object{}
	for _, o := range r.Index.OfKind(seal.SealedKind) {
		kind, name, _ := o.Owner()
		id := krm.ID{GroupKind: seal.SecretKind, Namespace: o.ID.Namespace, Name: name}
		if suffix, cut := strings.CutPrefix(o.ID.Name, name); cut && kind == id.Kind && suffixPattern.MatchString(suffix) {
			children[id] = append(children[id], o)
		}
	}
	return children
}

// followRolls has the output use the new names. Under kpt, workloads have
// those of the last run, which must go even if the annotation has.
func (r *run) followRolls(sources []*source) {
	f := follower{Run: r.Run, names: map[*krm.Object]string{}}
	rolling := slices.DeleteFunc(slices.Clone(sources), func(s *source) bool { return !s.rolls })
	for _, s := range rolling {
		f.names[s.object] = s.sealed.Name
	}
	for id, children := range r.rolledChildren() {
		for _, child := range children {
			if parent := r.Index.Get(id); parent != nil {
				f.names[child] = cmp.Or(f.names[parent], id.Name)
			}
		}
	}
	if len(f.names) == 0 {
		return
	}
	r.Edits = append(r.Edits, func(output []*krm.Object) {
		used := f.follow(output)
		for _, s := range rolling {
			if !used[s.sealed.Name] {
				s.report.Notef(rollPath, "nothing in the input uses this Secret in its namespace, and what is "+
					"rendered elsewhere will not find it under its new name; render them together")
			}
		}
	})
}
