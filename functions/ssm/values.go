package ssm

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/store"
)

// fetched holds the result of every request of a run.
type fetched map[store.Request]store.Result

// values returns the Secret's entries, given that all its parameters were found.
// As with aws-ssm, what the annotations yield replaces a literal of the same key.
func (s *source) values(results fetched) values {
	all, lookedUp := values{}, values{}
	if s.lookup != nil {
		lookedUp = s.lookup.values(results[s.lookup.request].Parameters, s.report)
	}
	for _, e := range s.entries {
		isReference := func(p ref.Part) bool { return p.Reference != nil }
		if _, taken := lookedUp[e.Key]; taken && slices.ContainsFunc(e.parts, isReference) {
			s.report.Errorf(e.Path, "the aws-ssm annotations yield this key too; rename it")
		}
		all[e.Key] = s.join(e, results)
	}
	maps.Copy(all, lookedUp)
	return all
}

// join does not look for references in what it puts in: a value is only text.
func (s *source) join(e entry, results fetched) secret.Value {
	var joined strings.Builder
	for _, part := range e.parts {
		value, err := part.Literal, error(nil)
		if r := part.Reference; r != nil {
			if value, err = r.Extract(results[r.Request].Parameters[0].Value); err != nil {
				s.report.Errorf(e.Path, "%v", err)
			}
		}
		if joined.Len() <= corev1.MaxSecretSize { // past it, only the error is left to give
			joined.WriteString(value.Reveal())
		}
	}
	return secret.New(joined.String())
}
