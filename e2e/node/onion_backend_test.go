//go:build e2e

package node

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/e2e/harness"
)

func TestOnionNeverServesAHostUnderTheNodesSearchDomain(t *testing.T) {
	n, namespace := start(t)
	appendToNodeFile(t, "resolv.conf", "search corp.example")
	startOutsideHost(t, "wiki.corp.example", 8080, "an outside host")
	n.Apply(t, busybox(namespace, "neighbour", "sleep inf", nil))
	harness.WaitFor(t, "the bare name to lead other pods outside", func() bool {
		return n.exec(t, namespace, "neighbour", "wget -qO - http://wiki:8080/").Stdout == "an outside host"
	})
	site, visitor := newOnionSite(t, n, namespace, "site").join(), torNetwork(t).StartClient(t)
	site.backends = []string{"name: wiki"}
	site.deploy()

	site.waitFor("to stop, or be ready", func(c corev1.ContainerStatus) bool { return c.Ready || c.RestartCount > 0 })
	if site.tor().Ready {
		visitor.RequirePage(t, site.address, "nothing")
	}
	site.requireRefusal("waiting for the Service wiki: cluster DNS has no address for wiki." + namespace + ".svc.")

	n.Apply(t, webApp(namespace, "wiki", "the Service"))
	n.waitForRollout(t, namespace, site.deployment())
	visitor.RequirePage(t, site.address, "the Service")
}

func TestOnionFollowsARecreatedService(t *testing.T) {
	site := startBlog(t)
	visitor := torNetwork(t).StartClient(t)
	site.Apply(t, webApp(site.namespace, "billing", "billing"))
	site.deploy()
	site.waitForRollout(t, site.namespace, site.deployment())
	visitor.RequirePage(t, site.address, "blog")

	oldIP, before := site.kubectl("get", "service/blog", "-o", "jsonpath={.spec.clusterIP}"), site.tor()
	site.kubectl("delete", "service/blog")
	site.kubectl("expose", "deployment/billing", "--name=heir", "--port=8080", "--cluster-ip="+oldIP)
	site.Apply(t, webApp(site.namespace, "blog", "blog"))
	defer func() {
		if t.Failed() {
			page, err := visitor.Get(t, site.address)
			t.Logf("the onion serves %q, %v", page, err)
		}
	}()
	site.waitForRestart(before)
	assert.Contains(t, site.kubectl("logs", "--previous", "deployment/"+site.deployment()),
		"stopping tor: the Service blog is no longer at "+oldIP)
	site.waitFor("to be ready", func(c corev1.ContainerStatus) bool { return c.Ready })
	visitor.RequirePage(t, site.address, "blog")
}

func TestOnionMetricsAnswerOtherPodsOnlyOnRequest(t *testing.T) {
	site := startBlog(t)
	site.image = torImage
	read := func(from, host string) string {
		return site.exec(t, site.namespace, from, "timeout 30 wget -qO - "+host+":9035/metrics 2>&1").Stdout
	}
	deploy := func() {
		site.deploy()
		site.waitForRollout(t, site.namespace, site.deployment())
	}
	onion := strings.TrimSuffix(site.address, ".onion")

	deploy()
	require.Contains(t, read(site.deployment(), "127.0.0.1"), onion, "tor serves them, and they give the address away")
	podIP := site.kubectl("get", "pods", "-l", "controller=site", "-o", "jsonpath={..status.podIP}")
	site.waitForRollout(t, site.namespace, "blog")
	assert.Regexp(t, `\Awget: (error getting response|server returned error).*\n\z`, read("blog", podIP), "tor hangs up")
	assert.NotContains(t, read("blog", "site-tor-metrics-svc"), onion)

	site.torrc += "MetricsPortPolicy accept 0.0.0.0/0\n"
	deploy()
	harness.WaitFor(t, "the metrics", func() bool { return strings.Contains(read("blog", "site-tor-metrics-svc"), onion) })
}

func TestOnionServesAHeadlessBackendThroughItsRollout(t *testing.T) {
	n, namespace := start(t)
	app := func(page string) string {
		return busybox(namespace, "admin", "cd /tmp && printf "+page+" >index.html && exec httpd -f -p 9090", nil)
	}
	site, visitor := newOnionSite(t, n, namespace, "site").join(), torNetwork(t).StartClient(t)
	site.backends = []string{"name: admin"}
	site.deploy(app("first"), fmt.Sprintf(`apiVersion: v1
kind: Service
metadata: {name: admin, namespace: %s}
spec: {clusterIP: None, selector: {app: admin}, ports: [{port: 8080, targetPort: 9090}]}
`, namespace))
	n.waitForRollout(t, namespace, site.deployment())
	visitor.RequirePage(t, site.address, "first")

	before := site.tor()
	n.Apply(t, app("second"))
	n.waitForRollout(t, namespace, "admin")
	harness.WaitFor(t, "the new pod's page", func() bool {
		page, _ := visitor.Get(t, site.address)
		return page == "second"
	})
	assert.Equal(t, before.ContainerID, site.tor().ContainerID, "tor needs no restart")
}

func TestOnionServesUnderAnotherClusterDomain(t *testing.T) {
	n, namespace := start(t)
	other := n.NewNamespace(t)
	n.Apply(t, webApp(namespace, "blog", "our blog")+"---\n"+webApp(other, "blog", "their blog"))
	site, visitor := newOnionSite(t, n, namespace, "site").join(), torNetwork(t).StartClient(t)
	site.image, site.pod = torImage, startOwnDNS(t, n, namespace, forwardOutside).podFields()
	site.backends = []string{"name: blog, namespace: " + other, "name: blog"}
	site.deploy()

	n.waitForRollout(t, namespace, site.deployment())
	visitor.RequirePage(t, site.address, "their blog")
	visitor.RequirePage(t, site.address+":81", "our blog")
}

func TestOnionIsNotLedOutsideByAutopath(t *testing.T) {
	n, namespace := start(t)
	outside := startOutsideHost(t, "forum.corp.example", 8080, "an outside host")
	dns := startOwnDNS(t, n, namespace, forwardOutside+"\nautopath resolv.conf")
	sites := dns.sites(debianImage, torImage)
	for _, site := range sites {
		site.backends = []string{"name: forum"}
		site.deploy()
	}
	for _, site := range sites {
		site.requireRefusal("waiting for the Service forum: autopath found forum.corp.example.")
	}
	for _, site := range sites {
		site.deploy(externalName(namespace, "forum", "forum.corp.example"))
	}
	for _, site := range sites {
		site.waitFor("to find the ExternalName", func(corev1.ContainerStatus) bool {
			return strings.Contains(site.log(), "the Service forum is at "+outside)
		})
	}
}

func externalName(namespace, name, host string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Service\nmetadata: {name: %s, namespace: %s}\n"+
		"spec: {type: ExternalName, externalName: %s}\n", name, namespace, host)
}

// headless returns the Service "pods", with addresses that nothing connects to.
func headless(namespace string, addresses ...string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Service
metadata: {name: pods, namespace: %[1]s}
spec: {clusterIP: None, ports: [{port: 8080}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: pods, namespace: %[1]s, labels: {kubernetes.io/service-name: pods}}
addressType: IPv4
ports: [{name: "", port: 8080}]
endpoints: [{addresses: [%[2]s]}]
`, namespace, strings.Join(addresses, "]}, {addresses: ["))
}

// startWatching starts a site for each image, and returns once all of them run tor.
func startWatching(dns *ownDNS, backend string, images ...string) []*onionSite {
	sites := dns.sites(images...)
	for _, site := range sites {
		site.backends = []string{"name: " + backend}
		site.deploy()
	}
	for _, site := range sites {
		site.waitForTor()
	}
	return sites
}

// requireUndisturbed requires that no tor stops while it checks its backend more often than it takes to give one up.
func requireUndisturbed(t *testing.T, sites []*onionSite, disturb func()) {
	t.Helper()
	before := make([]corev1.ContainerStatus, len(sites))
	for i, site := range sites {
		before[i] = site.tor()
	}
	disturb()
	time.Sleep(50 * time.Second)
	for i, site := range sites {
		require.NotNil(t, site.tor().State.Running, site.image)
		require.Equal(t, before[i].ContainerID, site.tor().ContainerID, site.image)
	}
}

func TestOnionOutlastsADNSOutageButNotItsService(t *testing.T) {
	n, namespace := start(t)
	n.Kubectl(t, "create", "service", "clusterip", "blog", "--tcp=8080", "-n", namespace)
	dns := startOwnDNS(t, n, namespace, "")
	sites := startWatching(dns, "blog", debianImage, torImage, coreutilsImage)
	requireUndisturbed(t, sites, func() { dns.process.Stop() })

	n.Kubectl(t, "delete", "service/blog", "-n", namespace)
	dns.start("")
	for _, site := range sites {
		site.requireRefusal("waiting for the Service blog")
	}
}

func TestOnionKeepsAnExternalNameWhileOutsideDNSFails(t *testing.T) {
	n, namespace := start(t)
	startOutsideHost(t, "status.example.com", 8080, "")
	n.Apply(t, externalName(namespace, "status", "status.example.com"))
	dns := startOwnDNS(t, n, namespace, forwardOutside)
	sites := startWatching(dns, "status", debianImage, torImage)
	requireUndisturbed(t, sites, func() { dns.start("") })

	n.Kubectl(t, "delete", "service/status", "-n", namespace)
	dns.start(forwardOutside)
	for _, site := range sites {
		site.requireRefusal("waiting for the Service status")
	}
}

// A render cannot stand in for a headless Service that is only in the cluster.
func TestOnionKeepsAHeadlessAddressUntilItGoes(t *testing.T) {
	n, namespace := start(t)
	n.Apply(t, headless(namespace, "203.0.113.1"))
	sites := startWatching(startOwnDNS(t, n, namespace, "loadbalance"), "pods", debianImage, torImage, coreutilsImage)
	requireUndisturbed(t, sites, func() { n.Apply(t, headless(namespace, "203.0.113.1", "203.0.113.2", "203.0.113.3")) })

	n.Apply(t, headless(namespace, "203.0.113.4"))
	for _, site := range sites {
		site.waitFor("to use the new address", func(corev1.ContainerStatus) bool {
			return strings.Contains(site.log(), "the Service pods is at 203.0.113.4")
		})
	}
}
