package ssm

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/yamltree"
)

// follower points pods at the copies of what rolls.
type follower struct {
	*krm.Run

	// earlier has a Secret's name by that of a copy which this run replaces. Under kpt, the input uses those.
	earlier map[string]string
	// copies has the name of each copy in the output, by what it is a copy of.
	copies map[krm.ID]string
}

func (r *run) newFollower() *follower {
	f := &follower{Run: r.Run, earlier: map[string]string{}, copies: map[krm.ID]string{}}
	for id, copies := range r.earlierCopies() {
		for _, o := range copies {
			f.earlier[o.ID.Name] = id.Name
		}
	}
	return f
}

// findReaders tells each source that rolls which objects have pods that use it.
func (f *follower) findReaders(sources []*source) {
	rolling := map[krm.ID]*source{}
	for _, s := range sources {
		if s.rolls {
			rolling[s.object.ID] = s
		}
	}
	if len(rolling) == 0 {
		return
	}
	output := f.Output()
	for i, uses := range parallel.Map(output, f.uses) {
		for _, use := range uses {
			if s := rolling[use.ID]; s != nil {
				s.readers = append(s.readers, output[i])
			}
		}
	}
}

// uses returns what an object's pods read, by its final identity. A parent's pods are in its children.
func (f *follower) uses(o *krm.Object) (uses []krm.Use) {
	if f.IsParent(o) || o.IsLocalConfig() || o.RunsOnce() {
		return nil
	}
	for _, spec := range o.PodSpecs() {
		for _, use := range spec.Uses() {
			use.Name = cmp.Or(f.earlier[use.Name], use.Name)
			if used := f.Index.Resolve(o, use.ID); used != nil {
				use.ID = used.ID
			}
			uses = append(uses, use)
		}
	}
	return uses
}

// follow edits the output. It also follows a copy whose Secret an earlier render left out.
func (f *follower) follow(output []*krm.Object) {
	for i, o := range output {
		if original, isCopy := originalOf(o); isCopy {
			f.copies[original], output[i] = o.ID.Name, withoutHook(o)
		}
	}
	if len(f.copies)+len(f.earlier) > 0 {
		copy(output, parallel.Map(output, f.renameIn))
	}
}

// withoutHook lets an old copy leave the cluster, since Argo CD prunes no hook.
func withoutHook(o *krm.Object) *krm.Object {
	for _, key := range host.HookAnnotations {
		if o.Annotations[key] != "" {
			o = o.WithAnnotation(key, "")
		}
	}
	return o
}

func (f *follower) renameIn(o *krm.Object) *krm.Object {
	hasCopy := func(use krm.Use) bool { return f.copies[use.ID] != "" }
	isSecret := o.ID.GroupKind == krm.SecretKind || o.ID.GroupKind == seal.SealedKind
	if isSecret || len(f.earlier) == 0 && !slices.ContainsFunc(f.uses(o), hasCopy) {
		return o
	}
	renamed := o.WithTree(f.withOwnNames(o.Tree()))
	for _, use := range f.uses(renamed) {
		use.Node.Value = cmp.Or(f.copies[use.ID], use.Node.Value)
	}
	if reflect.DeepEqual(renamed.Tree(), o.Tree()) {
		return o
	}
	return renamed
}

// withOwnNames returns a deep copy in which no field names an earlier copy, since that is about to be pruned.
func (f *follower) withOwnNames(n *yamltree.Node) *yamltree.Node {
	duplicate := *n
	duplicate.Value, duplicate.Content = cmp.Or(f.earlier[n.Value], n.Value), slices.Clone(n.Content)
	for i, child := range n.Content {
		duplicate.Content[i] = f.withOwnNames(child)
	}
	return &duplicate
}
