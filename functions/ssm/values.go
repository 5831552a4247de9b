package ssm

import (
	"maps"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/store"
)

// fetched holds the result of every request of a run.
type fetched map[store.Request]store.Result

// values holds a Secret's values by key.
type values = map[string]secret.Value

// values returns the source's entries, given that no request failed.
// As with aws-ssm, what annotations yield replaces a literal of the same key.
func (s *source) values(results fetched) values {
	all, yielded := values{}, s.annotationValues(results)
	for _, e := range s.entries {
		if _, taken := yielded[e.key]; taken && len(e.text.References()) > 0 {
			s.report.Errorf(e.path, "the Secret's annotations yield this key too; rename it")
		}
		if value, present := s.entryValue(e, results); present {
			all[e.key] = value
		}
	}
	maps.Copy(all, yielded)
	return all
}

func (s *source) annotationValues(results fetched) values {
	yielded := s.fieldValues(results)
	if s.lookup == nil {
		return yielded
	}
	for key, value := range s.lookupValues(results[s.lookup.request].Parameters) {
		if _, taken := yielded[key]; taken {
			s.report.Errorf(entriesFromPath, "this and aws-ssm's annotations yield the same key; use two Secrets")
		}
		yielded[key] = value
	}
	return yielded
}

// entryValue reports false if the entry has an error, or is left out because something optional is missing.
func (s *source) entryValue(e entry, results fetched) (secret.Value, bool) {
	found, references := map[*ref.Reference]secret.Value{}, e.text.References()
	for _, r := range references {
		if value, err := r.Value(results[r.Request]); err != nil {
			s.report.Errorf(e.path, "%v", err)
		} else if value != nil {
			found[r] = *value
		}
	}
	if len(found) < len(references) {
		return secret.Value{}, false
	}
	value, err := e.text.Fill(found)
	if err != nil {
		s.report.Errorf(e.path, "%v", err)
	}
	return value, err == nil
}

// hint returns the [ref.Reference.Hint] of the reference that makes a request, or "".
func (s *source) hint(path *field.Path, request store.Request) string {
	for at, r := range s.references() {
		if at == path && r.Request == request {
			return r.Hint()
		}
	}
	return ""
}

// finish fills a ConfigMap, or seals a Secret, and reports whether it did. Without a sealer, it only checks a Secret.
func (s *source) finish(sealer *seal.Sealer, results fetched) bool {
	if !s.isSecret() {
		return s.fillConfigMap(results)
	}
	all := s.values(results)
	if !s.failed() {
		s.checkContent(all)
	}
	if s.failed() || sealer == nil {
		return false
	}
	children := []*seal.SealedSecret{s.sealed}
	if id := s.object.ID; len(s.readers) > 0 {
		children = append(children, s.copySecret(id.Name+"-"+sealer.Suffix(id.Namespace, id.Name, all)))
	}
	for _, sealed := range children {
		if err := sealer.Seal(sealed, all); err != nil {
			s.report.Errorf(nil, "%v", err)
			return false
		}
		sealed.Annotations[api.SourceHashAnnotation] = s.hash(sealer, sealed)
	}
	s.checkSealedSize()
	return !s.failed()
}
