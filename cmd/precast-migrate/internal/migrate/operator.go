package migrate

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/krm"
)

// operator is one of the three programs that precast replaces. None may run beside precast's output:
// the controllers reset its Deployments, and aws-ssm writes to each Secret that Sealed Secrets fills.
type operator struct {
	name string
	// parents are the kinds that it expands.
	parents []kind
}

var (
	torController  = &operator{"tor-controller", []kind{balancedKind, onionKind, torKind}}
	egressOperator = &operator{"egress-operator", []kind{gatewayKind}}
	awsSSM         = &operator{"aws-ssm", []kind{secretKind}}
	operators      = []*operator{torController, egressOperator, awsSSM}
)

// includesController is true of a move that takes the status writer.
func includesController(list []*operator) bool {
	return slices.Contains(list, torController) || slices.Contains(list, egressOperator)
}

// Gone takes the place of a Deployment's name to say that an operator no longer runs anywhere.
const Gone = "none"

// Scope says which operators a command is about. The zero value means all that can be found.
type Scope struct {
	// Only names the operators to move.
	Only []string
	// Deployments gives an operator's Deployment as NAMESPACE/NAME, or as [Gone].
	Deployments map[string]string
	// Accepted names the parents, as KIND/NAMESPACE/NAME, that may serve other than they do now.
	Accepted []string
}

// Check reports a name that is not an operator's.
func (s Scope) Check() error {
	names := slices.Clone(s.Only)
	for name, deployment := range s.Deployments {
		names = append(names, name)
		if deployment != Gone && strings.Count(deployment, "/") != 1 {
			return fmt.Errorf("--operator: write %s=NAMESPACE/DEPLOYMENT, or %[1]s=%s", name, Gone)
		}
	}
	for _, name := range names {
		if !slices.ContainsFunc(operators, func(op *operator) bool { return op.name == name }) {
			return fmt.Errorf("%q is not an operator; use tor-controller, egress-operator or aws-ssm", name)
		}
	}
	return nil
}

func (s Scope) has(op *operator) bool { return len(s.Only) == 0 || slices.Contains(s.Only, op.name) }

const (
	nameLabel = "app.kubernetes.io/name"
	// managerSuffix ends the Deployment's name in the plain manifests of both controllers.
	managerSuffix = "-controller-manager"
)

// runsIn goes by what the operator's chart or manifests call its Deployment and its image.
func (op *operator) runsIn(deployment *object) bool {
	// A gateway inherits its parent's labels, and may have any name.
	if isMarked(deployment) || deployment.label(api.GatewayLabel) != "" {
		return false
	}
	return deployment.label(nameLabel) == op.name || deployment.GetName() == op.name+managerSuffix ||
		slices.ContainsFunc(containersOf(deployment), op.isImageOf)
}

func (op *operator) isImageOf(container *object) bool {
	repository, _, _ := strings.Cut(container.text("image"), "@")
	name, _, _ := strings.Cut(path.Base(repository), ":")
	return name == op.name
}

func containersOf(deployment *object) []*object {
	return deployment.items("spec", "template", "spec", "containers")
}

// stoppedAnnotation, on an operator's Deployment, holds the replicas that it had until it was stopped.
const stoppedAnnotation = "precast.dev/stopped-replicas"

func replicasOf(deployment *object) int64 { return deployment.number("spec", "replicas") }

// usualReplicas returns the size of an operator that runs, or that is started again.
func usualReplicas(deployment *object) int64 {
	before, _ := strconv.ParseInt(deployment.annotation(stoppedAnnotation), 10, 32)
	return cmp.Or(replicasOf(deployment), max(before, 1))
}

func scaleDown(deployment *object) {
	deployment.annotate(stoppedAnnotation, strconv.FormatInt(usualReplicas(deployment), 10))
	deployment.set(int64(0), "spec", "replicas")
}

func scaleUp(deployment *object) {
	deployment.set(usualReplicas(deployment), "spec", "replicas")
	deployment.remove("metadata", "annotations", stoppedAnnotation)
}

// startedAgain says who undid the stopping of an operator.
func startedAgain(deployment *object) string {
	return fmt.Sprintf("it was stopped, and %s (the field manager %q) has started it again",
		cmp.Or(host.SyncedBy(deployment), "a deploy tool"), managerOf(deployment, "f:spec", "f:replicas"))
}

func (s *survey) operatorDeployments() (all []*object) {
	for _, op := range s.operators() {
		all = append(all, s.deployments[op]...)
	}
	return all
}

// findOperators also finds the Secrets in which Helm keeps their releases.
// Without those, nobody can run the `helm uninstall` that would delete the CRDs.
func (m *Migration) findOperators(ctx context.Context, s *survey) (err error) {
	for _, op := range s.operators() {
		given := s.scope.Deployments[op.name]
		s.deployments[op] = slices.DeleteFunc(s.live.sorted(deploymentKind), func(d *object) bool {
			return given != d.GetNamespace()+"/"+d.GetName() && (given != "" || !op.runsIn(d))
		})
		if given != "" && given != Gone && len(s.deployments[op]) == 0 {
			return fmt.Errorf("--operator: there is no Deployment %s; correct it, or write %s=%s", given, op.name, Gone)
		}
	}
	for _, d := range s.operatorDeployments() {
		if releaseOf(d) != "" && err == nil {
			namespace := cmp.Or(d.annotation(host.HelmNamespaceAnnotation), d.GetNamespace())
			options := metav1.ListOptions{LabelSelector: "owner=helm,name=" + releaseOf(d)}
			s.helmRecords[d], err = m.Cluster.list(ctx, secretKind, namespace, options)
		}
	}
	return err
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
