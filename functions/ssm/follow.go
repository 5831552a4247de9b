package ssm

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/yamltree"
)

// follower rewrites the fields that name a Secret whose name has changed.
type follower struct {
	*krm.Run
	// names has the new name for each Secret, and for each SealedSecret that an earlier run made of one.
	names map[*krm.Object]string
}

// These match the keys that lead to a value, joined by slashes.
var (
	// namingPattern has Kubernetes' own ways to name a Secret, which most custom resources copy.
	namingPattern = regexp.MustCompile(
		`/(secretName|(\w*[sS]ecret(Key)?Ref|imagePullSecrets|secrets|sources/secret|certificateRefs)/name)$`)
	// mayNamePattern has the fields that might, but that only the program which reads them understands.
	mayNamePattern = regexp.MustCompile(`(?i)secret[^/]*(/name)?$|/resourceNames$`)
	// freeFormPattern has the mappings whose keys are the user's own.
	freeFormPattern = regexp.MustCompile(`^/data/|/(labels|matchLabels|selector|annotations)/`)
)

// namingWords spare a look at most objects: one that may name a Secret has at least one of them.
var namingWords = []string{"ecret", "certificateRefs", "key"}

// follow edits output, and returns the new names that it now uses.
func (f follower) follow(output []*krm.Object) map[string]bool {
	used := map[string]bool{}
	for i, o := range output {
		isSecret := o.ID.GroupKind == seal.SecretKind || o.ID.GroupKind == seal.SealedKind
		mayName := f.IsParent(o) || !o.IsLocalConfig() && slices.ContainsFunc(namingWords, o.MayContain)
		if isSecret || !mayName {
			continue
		}
		tree := o.Tree()
		renamed := rewrite(tree, location{}, func(at location, name string) string { return f.rename(o, at, name, used) })
		if renamed != tree {
			output[i] = o.WithTree(renamed)
		}
	}
	return used
}

func (f follower) rename(o *krm.Object, at location, name string, used map[string]bool) string {
	names := f.namesSecret(o, at)
	if !names && !mayNameSecret(at) {
		return name
	}
	namespace := cmp.Or(yamltree.Text(at.holder, "namespace"), o.ID.Namespace)
	renamed := f.names[f.Index.Resolve(o,
		krm.ID{GroupKind: seal.SecretKind, Namespace: namespace, Name: name},
		krm.ID{GroupKind: seal.SealedKind, Namespace: namespace, Name: name})]
	if renamed != "" && !names {
		f.Findings.On(o).Notef(at.path, "if this names the Secret %s, it does not follow the suffix that %s adds; "+
			"give it a Secret without that annotation", name, api.RollAnnotation)
	}
	if renamed == "" || !names {
		return name
	}
	used[renamed] = true
	return renamed
}

func (f follower) namesSecret(o *krm.Object, at location) bool {
	if freeFormPattern.MatchString(at.keys) {
		return false
	}
	// A kind beside the name settles it, as in a Gateway's certificateRefs or a HelmRelease's valuesFrom.
	if kind := yamltree.Text(at.holder, "kind"); kind != "" && strings.HasSuffix(at.keys, "/name") {
		return kind == seal.SecretKind.Kind
	}
	reference := krm.Reference{Path: strings.TrimPrefix(at.keys, "/"), Kind: seal.SecretKind.Kind}
	return namingPattern.MatchString(at.keys) || slices.ContainsFunc(f.Kinds, func(k krm.Kind) bool {
		return k.GroupKind == o.ID.GroupKind && slices.Contains(k.References, reference)
	})
}

// mayNameSecret also counts a name beside a key, which is how a ServiceMonitor, for one, picks an entry.
func mayNameSecret(at location) bool {
	picksEntry := strings.HasSuffix(at.keys, "/name") && yamltree.Text(at.holder, "key") != ""
	return mayNamePattern.MatchString(at.keys) || picksEntry && !strings.Contains(at.keys, "onfigMap")
}

// location is the place of a value in an object.
type location struct {
	path *field.Path
	// keys lead to the value, each after a slash, without the positions in lists.
	keys string
	// holder is the innermost mapping around it.
	holder *yamltree.Node
}

// rewrite returns n with each scalar as change has it. It copies only what changes, so that comments stay.
func rewrite(n *yamltree.Node, at location, change func(at location, text string) string) *yamltree.Node {
	edited := *n
	if len(n.Content) == 0 {
		edited.Value = change(at, n.Value)
	}
	edited.Content = slices.Clone(n.Content)
	for i, child := range n.Content {
		if yamltree.IsList(n) {
			edited.Content[i] = rewrite(child, location{at.path.Index(i), at.keys, at.holder}, change)
		} else if i%2 == 1 {
			key := n.Content[i-1].Value
			edited.Content[i] = rewrite(child, location{yamltree.ChildPath(at.path, key), at.keys + "/" + key, n}, change)
		}
	}
	if edited.Value == n.Value && slices.Equal(edited.Content, n.Content) {
		return n
	}
	return &edited
}
