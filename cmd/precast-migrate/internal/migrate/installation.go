package migrate

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/krm"
)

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
func (m *Migration) installation(
	ctx context.Context, s *survey, op *operator, deployment *object, notes *findings,
) ([]*object, error) {
	records, err := m.helmRecords(ctx, deployment)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(records, func(record *object) bool { return chartOf(record) != op.name }) {
		if _, release := host.HelmRelease(deployment); notes != nil {
			notes.note(deployment, fmt.Sprintf("the Helm release %s is not the operator's own chart, so it stays", release),
				"Take the operator out of that chart, and keep its CRDs in it: Helm deletes what leaves a chart")
		}
		records = nil
	}
	return slices.Concat(records, s.installedWith(op, deployment), []*object{deployment}), nil
}

func (s *survey) installedWith(op *operator, deployment *object) (installed []*object) {
	prefix, namespace := strings.TrimSuffix(deployment.GetName(), managerSuffix), deployment.GetNamespace()
	for _, names := range installedNames {
		for _, suffix := range names.suffixes {
			o := s.live[names.kind.id(namespace, prefix+suffix)]
			if o != nil && s.familyOf(o) == nil && s.servesOnly(deployment, o, installed) {
				installed = append(installed, o)
			}
		}
	}
	if credentials := s.live[secretKind.id(namespace, "aws-ssm-credentials")]; op == awsSSM && credentials != nil {
		_, theirs := host.HelmRelease(credentials)
		if _, ours := host.HelmRelease(deployment); ours != "" && theirs == ours {
			installed = append(installed, credentials)
		}
	}
	return installed
}

// servesOnly reports whether nothing but an operator, and the objects that go with it, uses o.
func (s *survey) servesOnly(deployment, o *object, installed []*object) bool {
	account := accountOf(deployment)
	switch o.kind() {
	case serviceKind:
		pod := deployment.mapping("spec", "template", "metadata", "labels")
		return !slices.ContainsFunc(o.keys("spec", "selector"), func(key string) bool {
			return o.field("spec", "selector", key) != pod[key]
		})
	case accountKind:
		return o.id() == account && s.hasAccountAlone(deployment)
	case bindingKind, clusterBindingKind:
		return s.hasAccountAlone(deployment) && !slices.ContainsFunc(o.items("subjects"), func(subject *object) bool {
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

func (s *survey) hasAccountAlone(deployment *object) bool {
	account := accountOf(deployment)
	return account.Name != "default" && !slices.ContainsFunc(s.live.sorted(deploymentKind), func(other *object) bool {
		return other != deployment && accountOf(other) == account
	})
}

// helmRecords returns the Secrets in which Helm keeps a release. Without them,
// nobody can run the `helm uninstall` that would delete the CRDs.
func (m *Migration) helmRecords(ctx context.Context, deployment *object) ([]*object, error) {
	namespace, release := host.HelmRelease(deployment)
	if release == "" {
		return nil, nil
	}
	return m.Cluster.list(ctx, secretKind, cmp.Or(namespace, deployment.GetNamespace()), metav1.ListOptions{
		LabelSelector: "owner=helm,name=" + release, FieldSelector: "type=" + helmRecordType,
	})
}

// chartOf returns the name of the chart in one of Helm's records, or "" if it cannot be read.
func chartOf(record *object) string {
	text, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(record.entry("release"))))
	var release struct {
		Chart struct{ Metadata struct{ Name string } }
	}
	if err != nil || json.NewDecoder(text).Decode(&release) != nil {
		return ""
	}
	return release.Chart.Metadata.Name
}
