//go:build e2e

package node

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/precast-krm/precast/e2e/harness"
)

const (
	ownDomain      = "k8s.example"
	forwardOutside = "forward . " + nodeAddress
)

var ownServers atomic.Int32

// ownDNS is a CoreDNS for one test to break. It serves the cluster under [ownDomain] alone.
type ownDNS struct {
	t                  *testing.T
	node               *node
	namespace, address string
	process            *harness.Process
}

func startOwnDNS(t *testing.T, n *node, namespace, plugins string) *ownDNS {
	t.Helper()
	d := &ownDNS{t: t, node: n, namespace: namespace, address: fmt.Sprintf("198.51.100.%d", ownServers.Add(1))}
	harness.MustRun(t, "ip", "address", "add", d.address+"/32", "dev", "lo")
	d.start(plugins)
	return d
}

// start replaces the server with one that has these further lines in its Corefile.
func (d *ownDNS) start(plugins string) {
	if d.process != nil {
		d.process.Stop()
	}
	dir := harness.WriteFiles(d.t, map[string]string{
		"Corefile": fmt.Sprintf(". {\nbind %s\nkubernetes %s {\nkubeconfig %s\n}\n%s\n}\n",
			d.address, ownDomain, d.node.Kubeconfig, plugins),
		"resolv.conf": "search " + strings.Join(d.search(), " ") + "\n",
	})
	d.process = harness.Command{Dir: dir, Args: []string{"coredns"}}.Start(d.t)
	ask := harness.Command{Args: []string{
		"busybox", "nslookup", "-type=a", "kubernetes.default.svc." + ownDomain,
		d.address,
	}}
	d.process.WaitUntil(d.t, "CoreDNS to answer", func() bool { return ask.Run(d.t).ExitCode == 0 })
}

func (d *ownDNS) search() []string {
	return []string{d.namespace + ".svc." + ownDomain, "svc." + ownDomain, ownDomain, "corp.example"}
}

// podFields give a pod the resolv.conf that a kubelet of such a cluster would write.
func (d *ownDNS) podFields() string {
	return fmt.Sprintf(
		`dnsPolicy: None, dnsConfig: {nameservers: [%s], searches: [%s], options: [{name: ndots, value: "5"}]}`,
		d.address, strings.Join(d.search(), ", "))
}

// sites returns a site that uses this server for each image.
func (d *ownDNS) sites(images ...string) []*onionSite {
	sites := make([]*onionSite, len(images))
	for i, image := range images {
		sites[i] = newOnionSite(d.t, d.node, d.namespace, strings.TrimSuffix(image, ":local"))
		sites[i].image, sites[i].pod = image, d.podFields()
	}
	return sites
}
