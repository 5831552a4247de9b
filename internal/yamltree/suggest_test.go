package yamltree

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNearest(t *testing.T) {
	choices := []string{"dnsName", "ports", "hijackDns", "minReplicas", "maxReplicas"}
	for word, want := range map[string]string{
		"dnsname":     "dnsName",
		"dns_name":    "dnsName",
		"prots":       "ports",
		"port":        "ports",
		"hijackDNS":   "hijackDns",
		"maxReplica":  "maxReplicas",
		"image":       "",
		"tolerations": "",
	} {
		nearest, ok := Nearest(word, choices)
		assert.Equal(t, want, nearest, word)
		assert.Equal(t, want != "", ok, word)
	}
}
