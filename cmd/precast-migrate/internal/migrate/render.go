package migrate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/render"
)

// surveyAndRender lists the cluster, and compares it with the manifests.
func (m *Migration) surveyAndRender(ctx context.Context) (*survey, error) {
	m.logf("Reading the cluster.")
	s, err := m.survey(ctx)
	if err != nil {
		return nil, err
	}
	mode := krm.Describe
	if f := s.firstOpenEndedSecret(); f != nil {
		m.logf("Reading parameters as a render does, since they alone tell the entries of %s.", f.id)
		mode = krm.Render
	}
	rendered, err := m.render(ctx, mode, s)
	if err != nil {
		return nil, err
	}
	s.compare(rendered)
	return s, nil
}

// render takes a survey, which may be nil, to help with errors.
func (m *Migration) render(ctx context.Context, mode krm.Mode, s *survey) (objects, error) {
	m.logf("Rendering %s.", join(m.Render.Paths))
	options := m.Render
	options.Mode = mode
	result := render.Paths(ctx, options)
	for _, finding := range result.Findings {
		if finding.Severity == krm.Error {
			m.logf("%s", finding)
		}
	}
	if result.Failed {
		m.suggestPins(s, result.Findings)
		return nil, errors.New("the manifests do not render; correct them, and run this again")
	}
	rendered := objects{}
	for i, o := range parallel.Map(result.Objects, fromRendered) {
		if o == nil {
			return nil, fmt.Errorf("%s cannot be written as JSON, so no cluster would take it", result.Objects[i].ID)
		}
		rendered[o.id()] = o
	}
	return rendered, nil
}

// fromRendered returns the object as kubectl would read it, or nil.
func fromRendered(o *krm.Object) *object {
	text, err := o.YAML()
	if err != nil {
		return nil
	}
	return parseObject(text)
}

// parseObject returns nil in place of an error, which might quote a value.
func parseObject(text []byte) *object {
	var fields map[string]any
	if yaml.Unmarshal(text, &fields) != nil || fields["kind"] == nil {
		return nil
	}
	return fromFields(fields)
}

// suggestPins is for a balanced service that does not render. It needs its pins, and only the cluster knows them.
func (m *Migration) suggestPins(s *survey, found []krm.Finding) {
	if s == nil {
		return
	}
	for _, parent := range s.live.sorted(balancedKind) {
		if !slices.ContainsFunc(found, func(f krm.Finding) bool { return f.Object != nil && f.Object.ID == parent.id() }) {
			continue
		}
		m.logf("note: %s: its keys in the cluster need these annotations:", parent)
		pins := s.pinsOf(parent)
		for _, key := range slices.Sorted(maps.Keys(pins)) {
			m.logf("  %s: %s", key, pins[key])
		}
	}
}
