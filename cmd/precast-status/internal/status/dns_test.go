package status

import (
	"context"
	"errors"
	"net"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
)

func TestRewriteRules(t *testing.T) {
	notAGateway := gatewayService("other", "other.example.com", "true", 1)
	delete(notAGateway.Labels, appLabel)
	services := []corev1.Service{
		gatewayService("older", "Shared.Example.com.", "true", 1),
		gatewayService("newer", "shared.example.com", "true", 2),
		gatewayService("oldest-but-waiting", "shared.example.com", "waiting-for-pods", 0),
		gatewayService("twin-a", "a_b.example.com", "true", 3),
		gatewayService("twin-b", "a_b.example.com", "true", 3),
		gatewayService("off", "off.example.com", "false", 1),
		gatewayService("bad", "bad.example.com\n}", "true", 1),
		notAGateway,
	}
	want := []string{
		"rewrite stop name exact a_b.example.com twin-a.egress.svc.k8s.example\n",
		"rewrite stop name exact shared.example.com older.egress.svc.k8s.example\n",
	}
	assert.Equal(t, want, rewriteRules(services, "k8s.example"))
	slices.Reverse(services)
	assert.Equal(t, want, rewriteRules(services, "k8s.example"), "order must not matter")
}

func TestCheckOutsideName(t *testing.T) {
	longest := strings.Repeat(strings.Repeat("a", 63)+".", 3) + strings.Repeat("a", 61)
	for _, name := range []string{
		"example.com", "intranet", "xn--bcher-kva.example", "1.example", "mycluster.local",
		longest,
	} {
		require.NoError(t, checkOutsideName(name, "cluster.local"), name)
	}
	for _, name := range []string{
		"", ".", "a..b", ".a", "a b", "a\n", "a\tb", "a#b", `a"b`, "a{", "{$HOME}", "*.example.com", "example.com:443",
		"bücher.example", strings.Repeat("a", 64) + ".com", longest + "a",
	} {
		require.EqualError(t, checkOutsideName(name, "cluster.local"), "is not a host name", name)
	}
	for _, name := range []string{"cluster.local", "db.web.svc.cluster.local"} {
		require.EqualError(t, checkOutsideName(name, "cluster.local"), "is inside the cluster's own domain", name)
	}
}

func TestEveryChangeOfTheRulesIsFollowedByAnother(t *testing.T) {
	const rules = "rewrite stop name exact a.example a.egress.svc.cluster.local\n"
	now := time.Date(2030, 1, 2, 3, 0, 0, 0, time.UTC)
	until := func(clock string) string { return reloadRule + "2030-01-02T" + clock + "Z\n" }
	for name, test := range map[string]struct {
		current, want string
		holdsFor      time.Duration
	}{
		"a change":                   {"", rules + until("03:03:00"), 3 * time.Minute},
		"a change soon after one":    {"old\n" + until("03:01:00"), rules + until("03:03:00"), 3 * time.Minute},
		"the second is not due":      {rules + until("03:01:00"), rules + until("03:01:00"), time.Minute},
		"the second is due":          {rules + until("03:00:00"), rules, 0},
		"somebody has added a line":  {rules + until("03:01:00") + "log\n", rules, 0},
		"settled rules stay as such": {rules, rules, 0},
	} {
		entry, holdsFor := nextEntry(test.current, rules, now)
		assert.Equal(t, test.want, entry, name)
		assert.Equal(t, test.holdsFor, holdsFor, name)
	}
}

// fixedResolver gives one answer, and only for the name as a client writes it.
type fixedResolver struct {
	addresses []string
	err       error
}

func (r fixedResolver) LookupHost(_ context.Context, host string) ([]string, error) {
	if host != "bank.example.com" {
		return nil, errors.New("asked for " + host)
	}
	return r.addresses, r.err
}

func TestReadyFollowsWhatDNSAnswers(t *testing.T) {
	var (
		own      = fixedResolver{addresses: []string{"fd00::8", "10.96.0.8"}}
		outside  = fixedResolver{addresses: []string{"192.0.2.1"}}
		both     = fixedResolver{addresses: []string{"10.96.0.8", "2001:db8::1"}}
		notFound = fixedResolver{err: &net.DNSError{IsNotFound: true}}
		outage   = fixedResolver{err: &net.DNSError{IsTimeout: true}}

		ready   = verdict{healthy, "Ready", "answers bank.example.com with the gateway, 10.96.0.8"}
		waiting = verdict{progressing, "HijackNotServed", "yet"}
		bypass  = verdict{stalled, "HijackNotServed", "imports precast.override, has reload and lacks autopath"}
	)
	g := readyGateway()
	// Each step starts from the status that the one above has left.
	for i, step := range []struct {
		after    time.Duration
		resolver fixedResolver
		want     verdict
	}{
		{0, outage, waiting},
		{2 * time.Minute, outside, waiting},
		{2 * time.Minute, notFound, waiting},
		{time.Minute, outside, bypass},
		{0, outage, verdict{stalled, "HijackNotServed", "gives the writer no answer"}},
		{0, both, bypass},
		{0, own, ready},
		{time.Hour, outage, ready},
		{time.Hour, outage, ready},
		{time.Hour, outside, waiting},
		{0, own, ready},
		{0, notFound, waiting},
	} {
		for j := range g.parent.Status.Conditions {
			since := &g.parent.Status.Conditions[j].LastTransitionTime
			since.Time = since.Add(-step.after)
		}
		g.options.Resolver = step.resolver
		served := g.checkAnswer(t.Context())
		assert.Equal(t, step.want.health == progressing, recheckAfter(served) == recheckSoon, i)
		g.parent.Status.Conditions = g.status(served).Conditions
		t.Run(strconv.Itoa(i), func(t *testing.T) { assertVerdict(t, step.want, g.parent.Status.Conditions) })
	}
}

func TestAnOutageVouchesOnlyForTheSameNameAndAddress(t *testing.T) {
	g := readyGateway()
	g.options.Resolver = fixedResolver{addresses: []string{"10.96.0.8"}}
	g.parent.Status.Conditions = g.status(g.checkAnswer(t.Context())).Conditions

	g.deployment.Status.ReadyReplicas = 0
	g.parent.Status.Conditions = g.status(verdict{}).Conditions
	g.options.Resolver, g.deployment.Status.ReadyReplicas = fixedResolver{err: &net.DNSError{IsTimeout: true}}, 1
	assertVerdict(t, verdict{healthy, "Ready", ""}, g.status(g.checkAnswer(t.Context())).Conditions)

	g.service.Spec.ClusterIP = "10.96.0.9"
	assertVerdict(t, verdict{progressing, "HijackNotServed", ""}, g.status(g.checkAnswer(t.Context())).Conditions)

	g.parent.Spec.HijackDNS = false
	assert.Nil(t, meta.FindStatusCondition(g.status(verdict{}).Conditions, "Hijacked"))
}
