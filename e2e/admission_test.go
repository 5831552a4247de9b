//go:build e2e

package e2e

import (
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/e2e/harness"
	"github.com/precast-krm/precast/internal/secret/ref"
)

const unresolvedReference = ref.Prefix + "shop/db/password"

var referencePrefixes = []string{ref.Prefix, "secret" + ref.Prefix, ref.SecretsPrefix, "secret" + ref.SecretsPrefix}

// guardedCluster is a cluster that deploy/admission guards. It is not the
// shared one, because the policy would apply to every test.
type guardedCluster struct{ *harness.Cluster }

func TestAdmissionPolicy(t *testing.T) {
	t.Parallel()
	c := guardedCluster{harness.StartCluster(t)}
	c.EnsureNamespace(t, metav1.NamespaceDefault)
	older := secretWith("older", map[string]string{"password": unresolvedReference})
	c.Ensure(t, older)

	rendered := harness.Command{
		Args: []string{harness.PrecastBinary(t), "render", "--strict", "deploy/admission"},
		Dir:  harness.RepoPath(),
	}.MustRun(t)
	assert.Equal(t, harness.ParseManifests(t, c.Kubectl(t, "kustomize", harness.RepoPath("deploy/admission"))),
		harness.ParseManifests(t, rendered))
	c.Apply(t, rendered)
	harness.WaitFor(t, "the policy to take effect",
		func() bool { return c.admit(t, map[string]string{"a": unresolvedReference}) != nil })

	t.Run("has no type errors", c.checkTypes)
	t.Run("refuses a reference whatever follows the prefix", c.checkReferences)
	t.Run("admits near misses", c.checkNearMisses)
	t.Run("copes with large Secrets", c.checkLargeSecrets)
	t.Run("names the entry and no value", c.checkMessage)
	t.Run("honours the annotation", c.checkAnnotation)
	t.Run("lets an older Secret be repaired", func(t *testing.T) { c.checkRepair(t, older) })
}

func secretWith(name string, entries map[string]string) *corev1.Secret {
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name},
		Data:       map[string][]byte{},
	}
	for entry, value := range entries {
		secret.Data[entry] = []byte(value)
	}
	return secret
}

// admit returns the API server's verdict on a new Secret.
func (c guardedCluster) admit(tb testing.TB, entries map[string]string) error {
	tb.Helper()
	return c.Client.Create(tb.Context(), secretWith("new", entries), client.DryRunAll)
}

func requireRefusedEntry(tb testing.TB, err error, entry string) {
	tb.Helper()
	require.ErrorContains(tb, err, fmt.Sprintf("the entry %q", entry))
	require.True(tb, apierrors.IsInvalid(err), err)
}

func (c guardedCluster) checkTypes(t *testing.T) {
	c.StartControllers(t, "validatingadmissionpolicy-status-controller")
	var policy admissionv1.ValidatingAdmissionPolicy
	harness.WaitFor(t, "the policy to be type-checked", func() bool {
		require.NoError(t, c.Client.Get(t.Context(), client.ObjectKey{Name: "precast-unresolved-references"}, &policy))
		return policy.Status.TypeChecking != nil
	})
	assert.Empty(t, policy.Status.TypeChecking.ExpressionWarnings)
}

func (c guardedCluster) checkReferences(t *testing.T) {
	for _, prefix := range referencePrefixes {
		// These tails end the value at each place in a group of base64 digits.
		entries := map[string]string{"bare": prefix}
		for next := range 256 {
			for length := 1; length <= 3; length++ {
				entries[fmt.Sprint("tail-", next, "-", length)] = prefix + strings.Repeat(string([]byte{byte(next)}), length)
			}
		}
		require.ErrorContains(t, c.admit(t, entries), fmt.Sprintf(`the entry "bare" (and %d more)`, len(entries)-1))
	}
}

func (c guardedCluster) checkNearMisses(t *testing.T) {
	entries := map[string]string{
		"binary": "\x00\xff\xfe\x80", "indented": " " + unresolvedReference, "inside": "db:" + unresolvedReference,
		"upper": strings.ToUpper(unresolvedReference), "vault": "ref+vault://shop/db",
		"encoded": base64.StdEncoding.EncodeToString([]byte(unresolvedReference)),
	}
	for i, prefix := range referencePrefixes {
		for length := range len(prefix) {
			entries[fmt.Sprint("cut-", i, "-", length)] = prefix[:length]
			entries[fmt.Sprint("flipped-", i, "-",
				length)] = prefix[:length] + string(prefix[length]^1) + prefix[length+1:] + "shop"
		}
		for last := range 256 {
			if last != '/' {
				entries[fmt.Sprint("end-", i, "-", last)] = prefix[:len(prefix)-1] + string([]byte{byte(last)}) + "shop"
			}
		}
	}
	c.requireAdmitted(t, entries)
	require.NoError(t, c.admit(t, nil))

	withNull := c.KubectlCommand("create", "--dry-run=server", "-f", "-")
	withNull.Stdin = `{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "new"},
		"data": {"none": null}, "stringData": {"password": "` + unresolvedReference + `"}}`
	assert.Contains(t, withNull.Run(t).Stderr, `the entry "password" holds`)
}

// requireAdmitted also adds a reference. A policy that fails to evaluate admits
// anything, so only that refusal shows that the other entries were judged.
func (c guardedCluster) requireAdmitted(tb testing.TB, entries map[string]string) {
	tb.Helper()
	require.NoError(tb, c.admit(tb, entries))
	entries["added"] = unresolvedReference
	require.ErrorContains(tb, c.admit(tb, entries), `the entry "added" holds`)
}

func (c guardedCluster) checkLargeSecrets(t *testing.T) {
	filler := strings.Repeat("\xff", corev1.MaxSecretSize-100)
	c.requireAdmitted(t, map[string]string{"large": filler})
	for _, prefix := range referencePrefixes {
		c.requireAdmitted(t, map[string]string{"large": prefix[:len(prefix)-1] + "." + filler})
		requireRefusedEntry(t, c.admit(t, map[string]string{"large": prefix + filler}), "large")
	}

	many := map[string]string{}
	for i := range 10_000 {
		many[fmt.Sprint("entry-", i)] = filler[:100]
	}
	c.requireAdmitted(t, many)
}

func (c guardedCluster) checkMessage(t *testing.T) {
	const neighbour = "hunter2-hunter2"
	page, err := os.ReadFile(harness.RepoPath("docs/admission.md"))
	require.NoError(t, err)
	c.Ensure(t, secretWith("existing", nil))
	encoded := base64.StdEncoding.EncodeToString([]byte(unresolvedReference))

	for _, name := range []string{"new", "existing"} {
		for _, flag := range []string{"--server-side=false", "--server-side=true"} {
			for _, entry := range []string{
				"stringData: {DB_PASSWORD: " + unresolvedReference,
				"data: {DB_PASSWORD: " + encoded,
			} {
				apply := c.KubectlCommand("apply", flag, "-f", "-")
				apply.Stdin = secretManifest("name: "+name,
					entry+", other: "+base64.StdEncoding.EncodeToString([]byte(neighbour))+"}")
				refused := apply.Run(t)

				require.NotZero(t, refused.ExitCode)
				_, message, _ := strings.Cut(refused.Stderr, "denied request: ")
				assert.Contains(t, string(page), "```text\n"+message+"```")
				for _, value := range []string{unresolvedReference, neighbour} {
					assert.NotContains(t, refused.Stderr, value)
					assert.NotContains(t, refused.Stderr, base64.StdEncoding.EncodeToString([]byte(value)))
				}
			}
		}
	}
}

func (c guardedCluster) checkAnnotation(t *testing.T) {
	secret := secretWith("text", map[string]string{"example": unresolvedReference})
	secret.Annotations = map[string]string{api.IgnoreReferencesAnnotation: "false"}
	requireRefusedEntry(t, c.Client.Create(t.Context(), secret), "example")
	secret.Annotations[api.IgnoreReferencesAnnotation] = "true"
	require.NoError(t, c.Client.Create(t.Context(), secret))
}

func (c guardedCluster) checkRepair(t *testing.T, older *corev1.Secret) {
	t.Helper()
	older.Annotations = map[string]string{"sealedsecrets.bitnami.com/managed": "true"}
	require.NoError(t, c.Client.Update(t.Context(), older))
	older.Data["password"] = []byte(unresolvedReference + "2")
	requireRefusedEntry(t, c.Client.Update(t.Context(), older), "password")
	older.Data["password"] = []byte("resolved")
	require.NoError(t, c.Client.Update(t.Context(), older))
}
