//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/precast-krm/precast/e2e/harness"
)

func TestStatusWriterHasLeastPrivilege(t *testing.T) {
	t.Parallel()
	c := clusterWithWriter(t)
	namespace := c.NewNamespace(t)
	rendered := testOnion{namespace: namespace, name: "rendered"}
	unrendered := testOnion{namespace: namespace, name: "unrendered"}
	g := testGateway{name: "privilege"}
	c.sync(t, unrendered.source())
	c.sync(t, renderSources(t, rendered.source(), g.source()))
	c.awaitReason(t, rendered.parent(), "BackendMissing", parentProgressing)

	ctx, writer := t.Context(), harness.NewClient(t, c.writerConfig)
	edit := jsonMergePatch(`{"metadata": {"labels": {"a": "b"}}}`)
	corefile := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: "coredns"}}
	attempts := map[string]error{
		"list Secrets":                 writer.List(ctx, &corev1.SecretList{}),
		"change tor's Deployment":      writer.Patch(ctx, rendered.deployment(), edit),
		"change a gateway Deployment":  writer.Patch(ctx, g.deployment(), edit),
		"change a Deployment's status": writer.Status().Patch(ctx, g.deployment(), edit),
		"delete a Deployment":          writer.Delete(ctx, g.deployment()),
		"change an OnionService":       writer.Patch(ctx, rendered.parent(), edit),
		"change an ExternalService":    writer.Patch(ctx, g.parent(), edit),
		"change an app's Service":      writer.Patch(ctx, &corev1.Service{ObjectMeta: rendered.meta("-tor-svc")}, edit),
		"change the Corefile":          writer.Patch(ctx, corefile, edit),
		"create another ConfigMap":     writer.Create(ctx, corefile),
		"list ConfigMaps":              writer.List(ctx, &corev1.ConfigMapList{}, client.InNamespace("kube-system")),
	}
	for _, in := range []string{namespace, "kube-system", "precast-system", "egress-operator-system"} {
		attempts["get a Secret in "+in] = writer.Get(ctx, client.ObjectKey{Namespace: in, Name: "rendered-tor-secret"},
			&corev1.Secret{})
		attempts["list Secrets in "+in] = writer.List(ctx, &corev1.SecretList{}, client.InNamespace(in))
	}
	for attempt, err := range attempts {
		assert.Truef(t, apierrors.IsForbidden(err), "%s: %v", attempt, err)
	}
	assert.EqualValues(t, -1, refreshed(t, c, unrendered.parent()).Status.ObservedGeneration)
}

func TestStatusBuiltInRolesGainTheKinds(t *testing.T) {
	t.Parallel()
	c := clusterWithWriter(t)
	c.StartControllers(t, "clusterrole-aggregation")
	o := testOnion{namespace: c.NewNamespace(t), name: "site"}
	c.Kubectl(t, "create", "rolebinding", "owner", "--namespace", o.namespace, "--clusterrole", "admin", "--user", "owner")
	c.Kubectl(t, "create", "clusterrolebinding", "editor", "--clusterrole", "edit", "--user", "editor")
	can := func(user string, request ...string) bool {
		return c.KubectlCommand(append([]string{"auth", "can-i", "--as", user, "--namespace", o.namespace},
			request...)...).Run(t).ExitCode == 0
	}
	harness.WaitFor(t, "the roles to be aggregated", func() bool {
		return can("owner", "create", "deployments") && can("editor", "create", "externalservices") &&
			can("editor", "create", "onionservices")
	})
	assert.False(t, can("editor", "patch", "onionservices", "--subresource", "status"))

	c.Apply(t, renderSources(t, o.source()), "--as", "owner")
	c.awaitReason(t, o.parent(), "BackendMissing", parentProgressing)
}

func TestStatusWriterPodsAreRestricted(t *testing.T) {
	t.Parallel()
	c := clusterWithWriter(t)
	c.RequireRestrictedPods(t, c.Kubectl(t, "kustomize", harness.RepoPath("deploy")))
}
