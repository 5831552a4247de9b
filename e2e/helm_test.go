//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/precast-krm/precast/e2e/harness"
)

func TestHelmTemplateAndHelmChartsAgree(t *testing.T) {
	t.Parallel()
	example := copyExample(t, "helm")
	example.write(t, "cert.pem", harness.SealingKey().Certificate)
	pipe := renderCommand(t, example, "-")
	pipe.Stdin = harness.MustRun(t, "helm", "template", "forum", example.path("charts/forum"))

	piped := pipe.Quietly(t)

	assertAllThreeKinds(t, piped)
	assertSealed(t, piped, "forum/forum-database", "demo-db-password")
	assert.Contains(t, deployedObjects(t, piped), "Deployment forum/forum-tor-daemon")
	assertSameObjects(t, piped, renderCommand(t, example, "--enable-helm", ".").Quietly(t))
}

func TestHelmFindingsNameTheObject(t *testing.T) {
	t.Parallel()
	example := copyExample(t, "helm")
	example.edit(t, "kustomization.yaml", "  releaseName: forum\n",
		"  releaseName: forum\n  valuesInline: {mailHost: not_a host}\n")
	assert.Contains(t, renderCommand(t, example, "--enable-helm", ".").MustFail(t),
		"kustomization.yaml: error: ExternalService forum-mail: spec.dnsName: ")
}
