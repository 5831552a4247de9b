// Package krm is what precast's functions are written against: objects, an
// index of them, findings about them, and the families that functions return.
package krm

import (
	"context"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/store"
)

// Function is a set of kinds that `precast fn` can pick by name.
type Function struct {
	Name  string
	Kinds Kinds
}

// Kind is a kind of parent, and how to expand it.
type Kind struct {
	schema.GroupKind
	// ClusterScoped says that a namespace on a parent means nothing.
	ClusterScoped bool
	// Children are the kinds that it may yield. A patch for any other kind is an error.
	Children []string
	// Annotations are those of precast's that have an effect on a parent. Any other is an error.
	Annotations []string
	// OtherAnnotations are those that it reads on objects that are not its parents, with their kinds or [AnyKind].
	OtherAnnotations map[string][]string
	// References lets a parent's fields follow the objects that kustomize renames.
	References []Reference
	// NotInherited lists the labels of a parent that its children do not get.
	NotInherited []string
	// Protected lists fields of the children that a patch must leave alone.
	Protected [][]string
	// Expand returns a family for each parent that it expands, in their order.
	// It is called once in a run, even with no parents, and reports all that is wrong.
	Expand func(ctx context.Context, run *Run, parents []*Object) []Family
}

// AnyKind stands for every kind in [Kind.OtherAnnotations].
const AnyKind = "object"

// Kinds are expanded in order, so a child of a later kind is expanded in the same run.
type Kinds []Kind

// Has reports whether kind is among them.
func (kinds Kinds) Has(kind schema.GroupKind) bool {
	return slices.ContainsFunc(kinds, func(k Kind) bool { return k.GroupKind == kind })
}

// Reference is a field of a parent that names another object.
type Reference struct {
	// Path is in kustomize's notation, as in spec/rules/backend/service/name.
	Path string
	// GroupKind is that of the object that the field names.
	schema.GroupKind
}

// Mode says what a run is for.
type Mode int

const (
	// Render makes the manifests for a cluster.
	Render Mode = iota
	// Preview makes them without parameters, with placeholders for values.
	Preview
	// Describe needs no parameter and no certificate. Its objects lack all that depends on values.
	Describe
)

// Mask returns a token for a text. Equal texts get equal tokens, which tell nothing else of them.
type Mask func(of Unknown, text string) string

// Unknown is what a token stands for, in the words that a diff has for it.
type Unknown string

// What a diff must not show, and what it cannot.
const (
	UnknownLiteral    Unknown = "hidden value"
	UnknownValue      Unknown = "value"
	UnknownCiphertext Unknown = "ciphertext"
	UnknownSuffix     Unknown = "suffix"
)

// Run is what the kinds of one run share.
type Run struct {
	Index    *Index
	Findings *Findings
	// RenderFindings are about what only a render needs, such as a certificate. In a render they are Findings.
	RenderFindings *Findings
	// Kinds has those that `precast fn` was told to leave out too.
	Kinds Kinds
	Mode  Mode
	// Mask is nil unless [Describe] is to sketch, for a diff, what only a render knows.
	Mask Mask
	// InPlace says that a host may keep the output in place of the input.
	InPlace bool

	// ValueChecks, by Secret, are those that earlier kinds have added, for the kind that fetches the values to run.
	ValueChecks map[ID][]ValueCheck
	mutex       sync.Mutex
	// Output returns what the run would put out if it ended now, so with the children of earlier kinds.
	Output func() []*Object
	// Reads are what the run reads from the stores, or would.
	Reads []Read
	// Edits are how a kind changes objects that are not its children. Each may replace objects in the merged output.
	Edits []func(output []*Object)
	// Facts are those that belong to no parent, such as the seed.
	Facts []Fact
}

// Read is a request, and the field that makes it.
type Read struct {
	store.Request
	// By is a parent, or the settings.
	By    *Object
	Field *field.Path
	// Locked says that it needs an entry in the lock file.
	Locked bool
}

// IsParent reports whether an object is of a kind that precast expands.
func (r *Run) IsParent(o *Object) bool { return r.Kinds.Has(o.ID.GroupKind) }

// Family is a parent and what a function made of it.
type Family struct {
	Parent *Object
	// Children have their apiVersion, kind, name and namespace set. Their mark,
	// and what they inherit, are added when they are merged into the list.
	Children []Child
	// Aliases are further names by which a patch selects every child, for children that must stay alike.
	Aliases []string
	// LocalConfig says that the parent must not reach a cluster.
	LocalConfig bool
	// Facts, unless nil, returns what the parent allows, reads and serves. It gets the children after their patches.
	Facts func(children []Child) []Fact
	// Unpatched has the children as they were before any patch. Merging sets it.
	Unpatched []Child
	// FieldInParent, unless nil, says where to report on a child of a later kind.
	FieldInParent FieldInParent
}

// Child is a pointer to a struct that embeds TypeMeta and ObjectMeta.
type Child interface {
	metav1.Object
	GetObjectKind() schema.ObjectKind
}

// ValueCheck is one kind's test of a Secret's entry, for the kind that fetches the value to run.
// Its error continues a sentence about the entry, and quotes nothing of the value.
type ValueCheck struct {
	Key   string
	Check func(value []byte) error
}

// AddValueCheck adds a check of an entry of a Secret, from any goroutine.
func (r *Run) AddValueCheck(secret ID, check ValueCheck) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.ValueChecks[secret] = append(r.ValueChecks[secret], check)
}
