package migrate

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/precast-krm/precast/api"
)

// plan is what a handover and the deploy after it would do.
type plan struct {
	Cluster   *Cluster       `json:"cluster"`
	Operators []operatorPlan `json:"operators"`
	Parents   []parentPlan   `json:"parents"`
	findings
}

type operatorPlan struct {
	Name       string `json:"name"`
	Namespace  string `json:"namespace"`
	Deployment string `json:"deployment"`
	Replicas   int64  `json:"replicas"`
}

type parentPlan struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Stage     stage  `json:"stage"`
	Address   string `json:"address,omitempty"`

	Stays    []string `json:"stays,omitempty"`
	Rolls    []string `json:"rolls,omitempty"`
	Adds     []string `json:"adds,omitempty"`
	Downtime string   `json:"downtime"`

	label string
}

// Plan prints what the move would do, and changes nothing. It returns [ErrBlocked] while there is a blocker.
func (m *Migration) Plan(ctx context.Context, asJSON bool) error {
	s, err := m.surveyAndRender(ctx)
	if err != nil {
		return err
	}
	p := newPlan(s)
	p.Cluster = m.Cluster
	if asJSON {
		return p.writeJSON(m.Out)
	}
	p.writeText(m.Out)
	if err := m.refuse(&p.findings); err != nil {
		return err
	}
	m.printf("No blocker among %s.", count(len(p.Parents), "parent"))
	return nil
}

func newPlan(s *survey) *plan {
	// The lists are empty, not null, in JSON.
	p := &plan{Operators: []operatorPlan{}, Parents: []parentPlan{}, findings: findings{[]finding{}, []finding{}}}
	c := checker{survey: s, findings: &p.findings}
	for _, op := range operators {
		c.checkOperator(op)
		for _, d := range s.deployments[op] {
			p.Operators = append(p.Operators, operatorPlan{op.name, d.GetNamespace(), d.GetName(), replicasOf(d)})
		}
	}
	for _, f := range s.families(s.operators()...) {
		if c.checkFamily(f); len(f.rendered) > 0 {
			p.Parents = append(p.Parents, s.planFor(f))
		}
	}
	c.checkSharedPolicy()
	c.checkDeployTools()
	return p
}

func (s *survey) planFor(f *family) parentPlan {
	p := parentPlan{
		Kind: f.id.Kind, Namespace: f.id.Namespace, Name: f.id.Name, label: f.id.String(), Stage: s.stage(f),
		Address: f.renderedDeployment().annotation(api.OnionAddressAnnotation), Downtime: "none",
	}
	if f.hasKey() && f.parent != nil {
		place := keyPlaceOf(f.parent)
		p.Address, p.Stays = place.address(s.live), []string{"Secret " + place.secret.Name + " (the key)"}
	}
	if f.kind == secretKind && f.parent != nil {
		p.Stays = []string{"Secret " + f.id.Name + " (updated in place)"}
	}
	for _, child := range f.rendered {
		switch live, name := s.live[child.id()], child.GetKind()+" "+child.GetName(); {
		case live == nil:
			p.Adds = append(p.Adds, name)
		case live.is(deploymentKind) && !isMarked(live):
			p.Rolls, p.Downtime = append(p.Rolls, name), downtime(f, child)
		case live.is(serviceKind):
			p.Stays = append(p.Stays, name+" ("+describeService(live)+")")
		default:
			p.Stays = append(p.Stays, name)
		}
	}
	return p
}

func describeService(service *object) string {
	if service.label(api.HijackLabel) == api.HijackOn {
		return service.text("spec", "clusterIP") + ", hijacked"
	}
	return service.text("spec", "clusterIP")
}

func downtime(f *family, rendered *object) string {
	surge := fmt.Sprint(rendered.field("spec", "strategy", "rollingUpdate", "maxSurge"))
	oldPodsFirst := rendered.text("spec", "strategy", "type") == "Recreate" || slices.Contains([]string{"0", "0%"}, surge)
	switch {
	case f.kind == balancedKind:
		return "up to 15 minutes, while clients hold the descriptor of the old backends"
	case f.kind == onionKind && f.parent.text("spec", "masterOnionAddress") != "":
		return "that of its front"
	case f.kind == onionKind:
		return "from the old pod's end until the new tor has published the address"
	case oldPodsFirst:
		return "until the new pods are ready, since the old ones end first"
	case f.kind == torKind:
		return "none for new connections; those through the old pods are cut"
	}
	return "none; a connection that outlasts its pod's 25 seconds of draining is cut"
}

func (p *plan) writeText(w io.Writer) {
	for _, op := range p.Operators {
		fmt.Fprintf(w, "%s: Deployment %s/%s, %s\n", op.Name, op.Namespace, op.Deployment, count(int(op.Replicas), "replica"))
	}
	for _, parent := range p.Parents {
		fmt.Fprintf(w, "\n%s [%s]\n", parent.label, parent.Stage)
		writeRow(w, "address", parent.Address)
		writeRow(w, "stays", join(parent.Stays))
		writeRow(w, "rolls", join(parent.Rolls))
		writeRow(w, "adds", join(parent.Adds))
		writeRow(w, "downtime", parent.Downtime)
	}
	fmt.Fprintln(w)
}

func writeRow(w io.Writer, name, value string) {
	if value != "" {
		fmt.Fprintf(w, "  %-9s %s\n", name, value)
	}
}

func (p *plan) writeJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(p); err != nil || len(p.Blockers) == 0 {
		return err
	}
	return ErrBlocked
}
