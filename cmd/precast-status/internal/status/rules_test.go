package status

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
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
