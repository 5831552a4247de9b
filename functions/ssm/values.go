package ssm

import (
	"maps"
	"strings"

	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/store"
)

// fetched holds the result of every request of a run.
type fetched map[store.Request]store.Result

// values returns the Secret's entries, given that all its parameters were found.
// As with aws-ssm, what the annotations yield replaces a literal of the same key.
func (s *source) values(results fetched) map[string]secret.Value {
	values := make(map[string]secret.Value, len(s.entries))
	looked := s.lookedUp(results)
	for _, e := range s.entries {
		if _, taken := looked[e.key]; taken && e.hasReference() {
			s.report.Errorf(e.path, "the aws-ssm annotations yield this key too; rename it")
		}
		values[e.key] = s.join(e, results)
	}
	maps.Copy(values, looked)
	return values
}

// join does not look for references in what it puts in: a value is only text.
func (s *source) join(e entry, results fetched) secret.Value {
	var joined strings.Builder
	for _, part := range e.parts {
		value, err := results.valueOf(part)
		if err != nil {
			s.report.Errorf(e.path, "%v", err)
		}
		if joined.Len() <= maxSecretSize { // past it, only the error is left to give
			joined.WriteString(value.Reveal())
		}
	}
	return secret.New(joined.String())
}

func (f fetched) valueOf(part ref.Part) (secret.Value, error) {
	if part.Reference == nil {
		return part.Literal, nil
	}
	return part.Reference.Extract(f[part.Reference.Request].Parameters[0].Value)
}

func (s *source) lookedUp(results fetched) map[string]secret.Value {
	if s.lookup == nil {
		return nil
	}
	values, errs := s.lookup.entries(results[s.lookup.request].Parameters)
	for _, err := range errs {
		s.report.Errorf(s.lookup.path, "%v", err)
	}
	return values
}

func (l *lookup) entries(parameters []store.Parameter) (map[string]secret.Value, []error) {
	switch l.kind {
	case typeDirectory:
		return l.directoryEntries(parameters)
	case typeStringList:
		values, err := listEntries(parameters[0])
		if err != nil {
			return nil, []error{err}
		}
		return values, nil
	}
	return map[string]secret.Value{l.kind: parameters[0].Value}, nil
}
