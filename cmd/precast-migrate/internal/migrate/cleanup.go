package migrate

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/krm"
)

// Cleanup removes the stopped operators, once precast runs all that they did.
func (m *Migration) Cleanup(ctx context.Context) error {
	s, err := m.survey(ctx)
	if err != nil {
		return err
	}
	c := checker{s, new(findings)}
	var changes []change
	var names []string
	for _, op := range s.operators() {
		names = append(names, op.name)
		c.checkStopped(op)
		for _, f := range s.families(op) {
			c.checkOrphans(f)
			c.checkTakenOver(f)
			if c.isLeftBehind(f) {
				c.block("NotMoved", f.id, "precast does not run it yet",
					"Finish the move until `precast-migrate verify` passes, or delete it")
			}
			if admitted := s.admitted(f); admitted != nil {
				changes = append(changes, deletion(admitted, "delete tor-controller's copy of the clients' keys"))
			}
		}
		for _, deployment := range s.deployments[op] {
			for _, o := range s.installation(op, deployment) {
				changes = append(changes, deletion(o, "delete"))
			}
			c.noteWhatIsLeft(op, deployment)
		}
	}
	if len(c.Blockers) > 0 {
		c.Notes = nil // They are about what is left after a cleanup.
	}
	if err := m.approve(c.findings, changes); err != nil {
		return err
	}
	if err := m.apply(ctx, changes); err != nil {
		return err
	}
	return m.finish(nil, "Removed "+join(names)+". CRDs, namespaces, keys and the gateways' shared policy stay.")
}

func (c checker) checkStopped(op *operator) {
	for _, d := range c.deployments[op] {
		if replicasOf(d) > 0 && d.annotation(stoppedAnnotation) != "" {
			c.block("OperatorRunning", d, startedAgain(d)+"; it "+op.harm, "Suspend that deploy tool. "+handoverCure)
		} else if replicasOf(d) > 0 {
			c.block("OperatorRunning", d, "it still runs, and "+op.harm, handoverCure+", or leave it out with --only")
		}
	}
}

func (c checker) noteWhatIsLeft(op *operator, deployment *object) {
	if c.isInOtherChart(op, deployment) {
		c.note(deployment, "the Helm release "+releaseOf(deployment)+" is not the operator's own chart, so it stays",
			"Take the operator out of that chart, and keep its CRDs in it: Helm deletes what leaves a chart")
	}
	if tool := host.SyncedBy(deployment); tool != "" {
		c.note(deployment, tool+" would install it again, and would delete the CRDs if it pruned",
			"Delete that without its resources: in Flux while it is suspended, in Argo CD with --cascade=false")
	}
	if op == awsSSM {
		c.note(deployment, "its AWS credentials stay valid", "Revoke them")
	}
}

const helmRecordType = "helm.sh/release.v1"

var (
	roleSuffixes = []string{
		"", "-manager-role", "-manager-crd-role", "-leader-election-role", "-proxy-role", "-metrics-reader",
	}
	bindingSuffixes = []string{
		"", "-manager-rolebinding", "-manager-crd-rolebinding", "-leader-election-rolebinding", "-proxy-rolebinding",
	}
)

// installedNames is what follows the installation's name in the names that the
// operators' charts and manifests use. Only these objects are ever removed, and
// so never a CRD, a namespace, a key or a NetworkPolicy.
var installedNames = []struct {
	kind     kind
	suffixes []string
}{
	{monitorKind, []string{"-metrics-monitor", managerSuffix + "-metrics-monitor"}},
	{serviceKind, []string{"", managerSuffix + "-metrics-service"}},
	{configMapKind, []string{"-manager-config"}},
	{bindingKind, bindingSuffixes},
	{clusterBindingKind, bindingSuffixes},
	{roleKind, roleSuffixes},
	{clusterRoleKind, roleSuffixes},
	{accountKind, []string{"", managerSuffix}},
}

// installation returns the objects that came with an operator's Deployment and
// serve nothing else. The Deployment is last, since the rest is found through it.
func (s *survey) installation(op *operator, deployment *object) (installed []*object) {
	if !s.isInOtherChart(op, deployment) {
		installed = slices.Clone(s.helmRecords[deployment])
	}
	prefix, namespace := strings.TrimSuffix(deployment.GetName(), managerSuffix), deployment.GetNamespace()
	for _, names := range installedNames {
		for _, suffix := range names.suffixes {
			o := s.live[names.kind.id(namespace, prefix+suffix)]
			if o != nil && s.familyOf(o) == nil && s.servesOnly(deployment, o, installed) {
				installed = append(installed, o)
			}
		}
	}
	credentials := s.live[secretKind.id(namespace, "aws-ssm-credentials")]
	if op == awsSSM && releaseOf(credentials) != "" && releaseOf(credentials) == releaseOf(deployment) {
		installed = append(installed, credentials)
	}
	return append(installed, deployment)
}

func releaseOf(o *object) string { return o.annotation(host.HelmReleaseAnnotation) }

// servesOnly reports whether nothing but an operator, and the objects that go with it, uses o.
func (s *survey) servesOnly(deployment, o *object, installed []*object) bool {
	account := accountOf(deployment)
	hasAccountAlone := account.Name != "default" && !slices.ContainsFunc(s.live.sorted(deploymentKind),
		func(other *object) bool { return other != deployment && accountOf(other) == account })
	switch o.kind() {
	case serviceKind:
		pod := deployment.mapping("spec", "template", "metadata", "labels")
		return !slices.ContainsFunc(o.keys("spec", "selector"), func(key string) bool {
			return o.field("spec", "selector", key) != pod[key]
		})
	case accountKind:
		return o.id() == account && hasAccountAlone
	case bindingKind, clusterBindingKind:
		return hasAccountAlone && !slices.ContainsFunc(o.items("subjects"), func(subject *object) bool {
			namespace := cmp.Or(subject.text("namespace"), o.GetNamespace())
			return subject.text("kind") != accountKind.Kind || accountKind.id(namespace, subject.text("name")) != account
		})
	case roleKind, clusterRoleKind:
		return !slices.ContainsFunc(s.live.sorted(bindingKind, clusterBindingKind), func(binding *object) bool {
			binds := binding.text("roleRef", "kind") == o.GetKind() &&
				o.kind().id(binding.GetNamespace(), binding.text("roleRef", "name")) == o.id()
			return binds && !slices.Contains(installed, binding)
		})
	}
	return true
}

func accountOf(deployment *object) krm.ID {
	return accountKind.id(deployment.GetNamespace(), deployment.text("spec", "template", "spec", "serviceAccountName"))
}

// addHelmRecords finds the Secrets in which Helm keeps the operators' releases.
// Without them, nobody can run the `helm uninstall` that would delete the CRDs.
func (m *Migration) addHelmRecords(ctx context.Context, s *survey) (err error) {
	for _, d := range s.operatorDeployments() {
		if releaseOf(d) != "" && err == nil {
			namespace := cmp.Or(d.annotation(host.HelmNamespaceAnnotation), d.GetNamespace())
			options := metav1.ListOptions{LabelSelector: "owner=helm,name=" + releaseOf(d)}
			s.helmRecords[d], err = m.Cluster.list(ctx, secretKind, namespace, options)
		}
	}
	return err
}

// isInOtherChart reports whether an operator's release is not, or cannot be read to be, of its own chart.
func (s *survey) isInOtherChart(op *operator, deployment *object) bool {
	return slices.ContainsFunc(s.helmRecords[deployment], func(record *object) bool {
		var release struct {
			Chart struct{ Metadata struct{ Name string } }
		}
		text, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(record.entry("release"))))
		return err != nil || json.NewDecoder(text).Decode(&release) != nil || release.Chart.Metadata.Name != op.name
	})
}
