//go:build e2e

package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/precast-krm/precast/e2e/harness"
)

// secondServiceTexts returns texts in which tor may or may not find a HiddenServiceDir.
func secondServiceTexts() []string {
	before := []string{
		"ContactInfo a\n", "ContactInfo a \\\n", "ContactInfo\\\n", "ContactInfo a \\ \n", "ContactInfo a \\\r\n",
		"ContactInfo a\r",
		"ContactInfo a # b \\\n", "ContactInfo \"a\" # b \\\n", "ContactInfo a \\\n# b\n", "ContactInfo a \\\nb # c\n",
		"ContactInfo a \\\n\n", "ContactInfo a \\\\\n", "# a \\\n", "# ", "\n", " \t", "\v\f\r",
	}
	names := []string{
		"HiddenServiceDir ", "hiddenservicedir\t", "HIDDENSERVICEDI ", "HiddenServiceD ",
		"+HiddenServiceDir ", "HiddenServiceDir\\\n",
	}
	const rest = "/nonexistent/second\nHiddenServicePort 81\n"

	var texts []string
	for _, name := range names {
		texts = append(texts, name+rest)
	}
	for _, text := range before {
		texts = append(texts, text+names[0]+rest)
	}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices []string) string { return choices[random.IntN(len(choices))] }
	for range 60 {
		texts = append(texts, pick(before)+pick(before)+pick(before)+pick(names)+rest)
	}
	return texts
}

func TestOnionExtraConfigIsReadAsTorReadsIt(t *testing.T) {
	t.Parallel()
	texts := secondServiceTexts()
	manifests := make([]string, len(texts))
	for i, text := range texts {
		manifests[i] = fmt.Sprintf(`apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata: {name: site-%d}
spec:
  rules: [{port: {number: 80}, backend: {service: {name: web, port: {number: 80}}}}]
  extraConfig: %q
`, i, text)
	}
	messages := harness.Command{
		Args:  []string{harness.PrecastBinary(t), "render", "-"},
		Stdin: onionStream(manifests...),
	}.Run(t).Stderr

	head := fmt.Sprintf("%sDataDirectory %s\nHiddenServiceDir /nonexistent/first\nHiddenServicePort 80\n", torOffline,
		t.TempDir())
	verdicts := map[bool]int{}
	for i, text := range texts {
		tor := harness.Command{
			Args:  []string{"tor", "--quiet", "-f", "-", "--dump-config", "short"},
			Stdin: head + text,
		}.Run(t)
		if tor.ExitCode != 0 {
			continue // what tor refuses can do no harm
		}
		second := strings.Count("\n"+tor.Stdout, "\nHiddenServiceDir ") > 1
		refused := strings.Contains(messages, fmt.Sprintf("error: OnionService site-%d: spec.extraConfig", i))
		assert.Equal(t, second, refused, "%q", text)
		verdicts[second]++
	}
	t.Logf("of %d texts, tor found a second service in %d and none in %d", len(texts), verdicts[true], verdicts[false])
	assert.Greater(t, verdicts[true], 20)
	assert.Greater(t, verdicts[false], 10)
}
