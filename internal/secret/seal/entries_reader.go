package seal

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/yamltree"
)

// The values of the setting sealing.plainSecrets.
const (
	AllowPlain  = "allow"
	SealPlain   = "seal"
	RefusePlain = "refuse"
)

// Reader reads under one run's settings.
type Reader struct {
	// Grammar lacks the variable {namespace}, which differs from one object to the next.
	Grammar   ref.Grammar
	selector  labels.Selector
	sealPlain bool
}

// NewReader takes a bad label selector to select everything. The ssm function reports it.
func NewReader(cfg *config.Config) Reader {
	selector, err := labels.Parse(cfg.SSM.LabelSelector)
	if err != nil {
		selector = labels.Everything()
	}
	grammar := ref.Grammar{Variables: cfg.Variables, SecretsManager: cfg.SecretsManager.Enabled}
	return Reader{Grammar: grammar, selector: selector, sealPlain: cfg.Sealing.PlainSecrets == SealPlain}
}

// Read reads a Secret or a SealedSecret. It returns nil for nil.
func (r Reader) Read(o *krm.Object) *Secret {
	if o == nil {
		return nil
	}
	s := &Secret{Object: o, Entries: map[string]Entry{}}
	if o.ID.GroupKind == SealedKind {
		s.readSealed()
		return s
	}
	_, takesEntries := o.Annotations[api.EntriesFromAnnotation]
	s.Selected = r.selector.Matches(labels.Set(o.Labels))
	s.Annotated = s.Selected && HasOperatorAnnotations(o.Annotations)
	s.NamesParameters = s.Annotated || takesEntries
	s.readWritten(r.Grammar)
	if yamltree.IsMapping(yamltree.Get(o.Tree(), "sops")) {
		return s
	}
	// Any word but false counts, so that a slip is reported and does not leave the values in the clear.
	asked, isSet := o.Annotations[api.SealAnnotation]
	exposed := holdsValues(o) && isForCluster(o)
	s.Sealed = s.NamesParameters || isSet && asked != "false" || exposed && r.sealPlain
	s.Exposed, s.Open = exposed && !s.Sealed, takesEntries
	if s.Annotated {
		s.addAnnotated()
	}
	return s
}

// holdsValues counts every unknown field, since a misspelt stringData is as secret as a right one.
func holdsValues(o *krm.Object) bool {
	for key, value := range yamltree.Pairs(o.Tree()) {
		isPublic := slices.Contains([]string{"apiVersion", "kind", "metadata", "type", "immutable"}, key.Value)
		if !isPublic && (len(value.Content) > 0 || yamltree.Text(value) != "") {
			return true
		}
	}
	return false
}

// isForCluster is true of a Secret that is local config only because an earlier run sealed it.
func isForCluster(o *krm.Object) bool {
	return !o.IsLocalConfig() || o.Annotations[krm.AddedLocalConfig] != ""
}
