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
	c.InstallCRDs(t)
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
	t.Run("refuses a reference wherever it stands", c.checkReferences)
	t.Run("refuses a Secret that lacks its entries", c.checkEntriesFrom)
	t.Run("keeps a private service private", c.checkPrivateService)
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
	for _, name := range []string{"precast-unresolved-references", "precast-private-services", "precast-preview"} {
		var policy admissionv1.ValidatingAdmissionPolicy
		harness.WaitFor(t, "the policy to be type-checked", func() bool {
			require.NoError(t, c.Client.Get(t.Context(), client.ObjectKey{Name: name}, &policy))
			return policy.Status.TypeChecking != nil
		})
		assert.Empty(t, policy.Status.TypeChecking.ExpressionWarnings, name)
	}
}

// apply returns kubectl's complaint about manifests, or "".
func (c guardedCluster) apply(t *testing.T, manifests string) string {
	t.Helper()
	apply := c.KubectlCommand("apply", "--server-side", "-f", "-")
	apply.Stdin = manifests
	if result := apply.Run(t); result.ExitCode != 0 {
		return result.Stderr
	}
	return ""
}

func renderText(t *testing.T, input string) string {
	t.Helper()
	return harness.Command{
		Args: []string{harness.PrecastBinary(t), "render", "--namespace=default", "-"},
		Dir:  t.TempDir(), Stdin: input,
	}.MustRun(t)
}

func (c guardedCluster) checkEntriesFrom(t *testing.T) {
	fromMapping := secretManifest("name: db, annotations: {"+api.EntriesFromAnnotation+": "+unresolvedReference+"}", "")
	assert.Contains(t, c.apply(t, fromMapping), "deploy the output of precast, not its input")
}

func (c guardedCluster) checkPrivateService(t *testing.T) {
	site := func(annotations, clients string) string {
		return renderText(t, `
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata: {name: site, annotations: {`+annotations+`}}
spec:
  rules: [{port: {number: 80}, backend: {service: {name: web, port: {number: 80}}}}]
  `+clients+`
---
apiVersion: v1
kind: Secret
metadata: {name: alice}
stringData: {authKey: "descriptor:x25519:`+strings.Repeat("B", 51)+`A"}
`)
	}
	public, private := site("", ""), site("", "authorizedClients: [{name: alice}]")

	require.Empty(t, c.apply(t, public))
	require.Empty(t, c.apply(t, private))
	assert.Contains(t, c.apply(t, public), "this would make a private onion service public")
	c.Kubectl(t, "rollout", "restart", "-n", "default", "deployment/site-tor-daemon")
	assert.Empty(t, c.apply(t, site(api.PrivateAnnotation+`: "false"`, "")))
}

func (c guardedCluster) checkReferences(t *testing.T) {
	for _, prefix := range referencePrefixes {
		// These put the prefix at each place in a group of base64 digits, between any two bytes.
		entries := map[string]string{"bare": prefix, "url": "postgres://shop:" + prefix + "app/password+@db/shop"}
		for next := range 256 {
			for length := 1; length <= 3; length++ {
				around := strings.Repeat(string([]byte{byte(next)}), length)
				entries[fmt.Sprint("inside-", next, "-", length)] = around + prefix + around
			}
		}
		require.ErrorContains(t, c.admit(t, entries), fmt.Sprintf(`the entry "bare" (and %d more)`, len(entries)-1))
	}
}

func (c guardedCluster) checkNearMisses(t *testing.T) {
	entries := map[string]string{
		"binary": "\x00\xff\xfe\x80",
		"upper":  strings.ToUpper(unresolvedReference), "vault": "ref+vault://shop/db",
		"encoded": base64.StdEncoding.EncodeToString([]byte(unresolvedReference)),
	}
	for i, prefix := range []string{ref.Prefix, ref.SecretsPrefix} {
		// The low bits of the last byte share a digit with what follows, and so are not compared.
		for length := range len(prefix) - 1 {
			entries[fmt.Sprint("cut-", i, "-", length)] = prefix[:length]
			flipped := prefix[:length] + string(prefix[length]^1) + prefix[length+1:]
			entries[fmt.Sprint("flipped-", i, "-", length)] = flipped + "shop"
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
		c.requireAdmitted(t, map[string]string{"large": prefix[:len(prefix)-2] + "." + filler})
		requireRefusedEntry(t, c.admit(t, map[string]string{"large": filler + prefix}), "large")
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
