//go:build e2e

package e2e

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/precast-krm/precast/e2e/harness"
	"github.com/precast-krm/precast/internal/testing/manual"
)

// TestTheWalkThrough runs the page's commands as they stand, in one shell outside the checkout.
// Both contexts lead to one cluster, and kubeseal reads each context's certificate from a file.
func TestTheWalkThrough(t *testing.T) {
	t.Parallel()
	moto, c := harness.StartMoto(t), harness.StartCluster(t)
	c.InstallCRDs(t)
	harness.StartSealedSecrets(t, c)
	home := harness.WriteFiles(t, map[string]string{
		"prod.pem": harness.SealingKey().Certificate,
		"dev.pem":  folder(harness.RepoPath("examples/environments/envs/dev")).read(t, "cert.pem"),
	})
	kubeconfig, err := clientcmd.LoadFromFile(c.Kubeconfig)
	require.NoError(t, err)
	context := kubeconfig.Contexts[kubeconfig.CurrentContext]
	kubeconfig.Contexts["dev"], kubeconfig.Contexts["prod"] = context, context
	require.NoError(t, clientcmd.WriteToFile(*kubeconfig, filepath.Join(home, "kubeconfig")))

	script, printed := `kubeseal() { command kubeseal --cert "../$2.pem" "$@"; }`+"\n", ""
	for _, block := range manual.Read(t, harness.RepoPath(), "docs/walkthrough.md").Blocks {
		if block.Language == "sh" {
			script += block.Text
		} else {
			printed += block.Text + "..."
		}
	}
	output := harness.Command{
		Args: []string{"bash", "-euo", "pipefail", "-c", script}, Dir: home,
		Env: slices.Concat(moto.Env, harness.GitEnv, []string{
			harness.PathWith(filepath.Dir(harness.PrecastBinary(t))), "AWS_PAGER=",
			"KUBECONFIG=" + filepath.Join(home, "kubeconfig"), "KUBECACHEDIR=" + home,
			"PRECAST=" + harness.RepoPath(),
		}),
	}.MustRun(t)
	assert.Regexp(t, manual.Excerpt(printed), manual.Unindented(output))

	stored, err := moto.Client.GetParameter(t.Context(),
		&ssm.GetParameterInput{Name: new("/prod/shop/db/password:2"), WithDecryption: new(true)})
	require.NoError(t, err)
	password := *stored.Parameter.Value
	assert.NotContains(t, output, password)
	used := c.Kubectl(t, "get", "-n", "shop", "deployment/shop", "-o", "jsonpath={..secretRef.name}")
	// The password is random, so only a parser can tell whether it is spelt right.
	address, err := url.Parse(string(harness.Unsealed(t, c, "shop", used).Data["URL"]))
	require.NoError(t, err)
	assert.Equal(t, &url.URL{Scheme: "postgres", User: url.UserPassword("shop", password), Host: "db", Path: "/shop"},
		address)
	assert.ElementsMatch(t, []string{"database", used},
		strings.Fields(c.Kubectl(t, "get", "-n", "shop", "sealedsecrets", "-o", "jsonpath={.items[*].metadata.name}")))
}
