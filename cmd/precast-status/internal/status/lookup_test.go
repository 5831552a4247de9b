package status

import (
	"context"
	"errors"
	"net"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/api/meta"
)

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
		g.answer = lookUp(t.Context(), step.resolver, outsideName(g.service))
		assert.Equal(t, step.want.health == progressing, g.recheckAfter() == recheckSoon, i)
		g.parent.Status.Conditions = g.status().Conditions
		t.Run(strconv.Itoa(i), func(t *testing.T) { assertVerdict(t, step.want, g.parent.Status.Conditions) })
	}
}

func TestAnOutageVouchesOnlyForTheSameNameAndAddress(t *testing.T) {
	g := readyGateway()
	g.answer = &answer{addresses: []string{"10.96.0.8"}}
	g.parent.Status.Conditions = g.status().Conditions

	g.answer, g.deployment.Status.ReadyReplicas = nil, 0
	g.parent.Status.Conditions = g.status().Conditions
	g.answer, g.deployment.Status.ReadyReplicas = &answer{isOutage: true}, 1
	assertVerdict(t, verdict{healthy, "Ready", ""}, g.status().Conditions)

	g.service.Spec.ClusterIP = "10.96.0.9"
	assertVerdict(t, verdict{progressing, "HijackNotServed", ""}, g.status().Conditions)

	g.answer, g.parent.Spec.HijackDNS = nil, false
	assert.Nil(t, meta.FindStatusCondition(g.status().Conditions, "Hijacked"))
}
