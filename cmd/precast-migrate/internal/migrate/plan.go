package migrate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	awsconfig "github.com/aws/aws-sdk-go-v2/config"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/review"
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
	Changes  []string `json:"changes,omitempty"`
	Downtime string   `json:"downtime"`

	label           string
	changesRegistry bool
}

// Plan prints what the move would do, and changes nothing. It returns [ErrBlocked] while there is a blocker.
func (m *Migration) Plan(ctx context.Context, asJSON bool) error {
	s, err := m.surveyAndRender(ctx)
	if err != nil {
		return err
	}
	p := plan{Cluster: m.Cluster, Operators: []operatorPlan{}, Parents: s.planFamilies()}
	p.findings = s.findings
	for _, op := range operators {
		for _, d := range s.deployments[op] {
			p.Operators = append(p.Operators, operatorPlan{op.name, d.GetNamespace(), d.GetName(), replicasOf(d)})
		}
	}
	if !asJSON {
		p.writeText(m.Out)
		return m.finish(&s.findings, "No blocker among "+count(len(p.Parents), "parent")+".")
	}
	if err := review.WriteJSON(m.Out, p, "  "); err != nil || len(p.Blockers) == 0 {
		return err
	}
	return ErrBlocked
}

// surveyAndRender lists the cluster, and compares it with the manifests.
func (m *Migration) surveyAndRender(ctx context.Context) (*survey, error) {
	m.logf("Reading the cluster.")
	s, err := m.survey(ctx)
	if err != nil {
		return nil, err
	}
	mode := krm.Render
	if !slices.ContainsFunc(s.families(s.operators()...), (*family).isOpenEnded) && !m.canReadParameters(ctx) {
		mode = krm.Describe
	}
	rendered, err := m.render(ctx, mode)
	s.compare(rendered)
	if mode == krm.Describe && slices.ContainsFunc(rendered.sorted(sealedKind), isMarked) {
		s.note("AWS", "no parameter was read, so a deleted one would show only at the deploy",
			"Run this with AWS credentials, and without ssm.offline")
	}
	return s, err
}

func (m *Migration) canReadParameters(ctx context.Context) bool {
	ssm := render.LoadSettings(m.Render, new(krm.Findings)).SSM // The render reports their faults.
	if ssm.Offline || ssm.ParametersFile != "" {
		return !ssm.Offline
	}
	aws, err := awsconfig.LoadDefaultConfig(ctx)
	if err == nil {
		_, err = aws.Credentials.Retrieve(ctx)
	}
	return err == nil
}

func (m *Migration) render(ctx context.Context, mode krm.Mode) (objects, error) {
	m.logf("Rendering %s.", join(m.Render.Paths))
	options := m.Render
	options.Mode = mode
	result := render.Paths(ctx, options)
	for _, finding := range result.Findings {
		if finding.Severity != krm.Note {
			m.logf("%s", finding)
		}
	}
	if result.Failed {
		return nil, errors.New("the manifests do not render; correct them, and run this again\n" +
			"`precast-migrate export` prints the annotations that each live resource needs")
	}
	list, err := parallel.TryMap(result.Objects, func(o *krm.Object) (*object, error) {
		text, _ := o.YAML() // Its error might quote a value.
		if parsed := parseObject(text); parsed != nil {
			return parsed, nil
		}
		return nil, fmt.Errorf("%s cannot be written as JSON, so no cluster would take it", o.ID)
	})
	rendered := objects{}
	rendered.add(list...)
	return rendered, err
}

// sharedPolicy comes with egress-operator's manifests, and lets every gateway out.
var sharedPolicy = policyKind.id(api.DefaultGatewayNamespace, "egress-operator-public-egress")

// planFamilies returns what becomes of each rendered parent, and finds what stands in the way.
func (s *survey) planFamilies() []parentPlan {
	parents := []parentPlan{}
	for _, op := range operators {
		s.checkOperator(op)
	}
	for _, f := range s.families(s.operators()...) {
		s.checkFamily(f)
		if len(f.rendered) > 0 {
			parents = append(parents, s.planFor(f))
		}
	}
	if s.scope.has(egressOperator) && s.live[sharedPolicy] != nil && s.rendered[sharedPolicy] == nil {
		s.note(sharedPolicy, "it lets the gateways out, and came with the operator's manifests",
			"Move it into your own. `precast-migrate export` prints it")
	}
	if slices.ContainsFunc(parents, func(parent parentPlan) bool { return parent.changesRegistry }) {
		s.note("precast.yaml", "new pods pull from another registry, and an onion's old pod stops first",
			"If your nodes need a mirror, set onion.image and egress.image")
	}
	s.checkDeployTools()
	return parents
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
		live, name := s.live[child.id()], child.GetKind()+" "+child.GetName()
		switch {
		case live == nil:
			p.Adds = append(p.Adds, name)
		case live.is(deploymentKind) && !isMarked(live):
			p.Rolls, p.Downtime = append(p.Rolls, name), downtime(f, child)
		case live.is(serviceKind) && live.label(api.HijackLabel) == api.HijackOn:
			p.Stays = append(p.Stays, name+" ("+live.text("spec", "clusterIP")+", hijacked)")
		case live.is(serviceKind):
			p.Stays = append(p.Stays, name+" ("+live.text("spec", "clusterIP")+")")
		default:
			p.Stays = append(p.Stays, name)
		}
	}
	changes := changesOf(f, f.rendered, view{s.live}, view{s.rendered, s.live})
	s.checkChanges(f, changes, "Make the manifests and their settings match what is served")
	for _, change := range changes {
		p.Changes = append(p.Changes, change.Message.String())
		p.changesRegistry = p.changesRegistry || change.Topic == registryChanges
	}
	return p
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
		for _, change := range parent.Changes {
			writeRow(w, "changes", change)
		}
		writeRow(w, "downtime", parent.Downtime)
	}
	fmt.Fprintln(w)
}

func writeRow(w io.Writer, name, value string) {
	if value != "" {
		fmt.Fprintf(w, "  %-9s %s\n", name, value)
	}
}
