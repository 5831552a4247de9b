package egress_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/precast-krm/precast/internal/testing/rendertest"
)

func annotatedGateway(name, annotation string) string {
	return strings.Replace(externalService(name), "spec:", "  annotations: {"+annotation+"}\nspec:", 1)
}

func labelledDeployment(namespace, label string) string {
	return fmt.Sprintf("---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: app, namespace: %q}\n"+
		"spec: {template: {metadata: {labels: {egress.monzo.com/allowed-%s}}}}\n", namespace, label)
}

func TestAllowedNamespacesNarrowThePolicy(t *testing.T) {
	for _, list := range []string{`"shop, billing"`, `"billing,shop,shop,"`, `"shop\nbilling\n"`} {
		result := mustRender(t, annotatedGateway("bank", "precast.dev/allowed-namespaces: "+list), "")
		policy := rendertest.Get[networkingv1.NetworkPolicy](t, result, "NetworkPolicy", "bank")
		// In one peer, both selectors must match.
		assert.YAMLEq(t, `
- namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [billing, shop]}]}
  podSelector: {matchLabels: {egress.monzo.com/allowed-bank: "true"}}`, toYAML(t, policy.Spec.Ingress[0].From), list)
	}
}

func TestAllowedNamespacesFailClosed(t *testing.T) {
	for annotation, want := range map[string]string{
		`precast.dev/allowed-namespaces: ""`:     "is blank",
		`precast.dev/allowed-namespaces: " , "`:  "is blank",
		`precast.dev/allowed-namespaces: null`:   "is blank",
		`precast.dev/allowed-namespaces: "*"`:    `"*" cannot name a namespace`,
		`precast.dev/allowed-namespaces: Shop`:   `"Shop" cannot name a namespace`,
		`precast.dev/allowed-namespaces: [shop]`: "error: metadata.annotations[precast.dev/allowed-namespaces]",
		`precast.dev/allowed-namespace: shop`:    "did you mean precast.dev/allowed-namespaces?",
		`precast.dev/allowedNamespaces: shop`:    "did you mean precast.dev/allowed-namespaces?",
	} {
		t.Run(annotation, func(t *testing.T) {
			result := rendertest.Render(t, annotatedGateway("bank", annotation), "")
			assert.True(t, result.Failed)
			requireFinding(t, result, want)
		})
	}
}

func TestLabelledWorkloadsAreCheckedAgainstTheGateways(t *testing.T) {
	const label = "spec.template.metadata.labels[egress.monzo.com/allowed-"
	gateways := annotatedGateway("payments", "precast.dev/allowed-namespaces: shop") + externalService("mail") +
		externalService("mail2")
	for _, c := range []struct{ namespace, label, want string }{
		{"shop", `payments: "true"`, ""},
		{"", `payments: "true"`, ""},
		{"blog", `payments: "false"`, ""},
		{"blog", `mail2: "true"`, ""},
		{"blog", `ledger: "true"`, ""},
		{"blog", `payme: "true"`, ""},
		{
			"blog", `payments: "true"`,
			"error: " + label + "payments]: the gateway payments does not admit the namespace blog",
		},
		{"shop", `payment: "true"`, label + "payment]: the input has no gateway payment; did you mean"},
		{"shop", `paymnets: "true"`, "did you mean egress.monzo.com/allowed-payments?"},
		{"shop", `paymentss: "true"`, "did you mean egress.monzo.com/allowed-payments?"},
		{"shop", `mail3: "true"`, "did you mean egress.monzo.com/allowed-mail?"},
		{"shop", `Payments: "true"`, "did you mean egress.monzo.com/allowed-payments?"},
	} {
		t.Run(c.namespace+" "+c.label, func(t *testing.T) {
			result := rendertest.Render(t, gateways+labelledDeployment(c.namespace, c.label), "")
			requireFinding(t, result, c.want)
			assert.Equal(t, strings.Contains(c.want, "did you mean"), strings.Contains(result.Messages, "note: "))
		})
	}
}
