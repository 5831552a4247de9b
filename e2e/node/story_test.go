//go:build e2e

package node

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/e2e/harness"
)

// story is the life of one environment, from its first commit.
type story struct {
	*platform

	// key is the onion service's, which lives only in the cluster.
	key *unstructured.Unstructured
	// gatewayService is as the first sync and the status writer left it.
	gatewayService corev1.Service
	shopper        *shopper
}

func TestFromACommitToARunningPod(t *testing.T) {
	t.Parallel()
	for name, newDeployer := range deployers {
		t.Run(name, func(t *testing.T) {
			s := &story{platform: newPlatform(t, name, newDeployer), shopper: &shopper{}}
			t.Cleanup(s.shopper.stop)
			s.layOut(t)
			s.deployer.start(t)
			steps := []struct {
				name string
				run  func(*testing.T)
			}{
				{"the first sync", s.firstSync},
				{"a rotation", s.rotation},
				{"a rotation that cannot be unsealed", s.brokenRotation},
				{"old Secrets go", s.oldSecretsGo},
				{"parents are removed", s.removal},
			}
			for _, step := range steps {
				if !t.Run(step.name, step.run) {
					return
				}
			}
		})
	}
}

// layOut commits what `precast init` writes, with the apps.
func (s *story) layOut(t *testing.T) {
	t.Helper()
	key, address := plainKeys(t, s.site, "site")
	s.key, s.address = harness.ParseManifests(t, key)[0], address
	initialise := s.command(t, "init", "--env=prod", "--region="+harness.MotoRegion,
		"--seed=/precast/{env}/seal-seed", "--certificate=-")
	initialise.Stdin = harness.SealingKey().Certificate
	initialise.MustRun(t)
	s.write(t, "precast.yaml", s.read(t, "precast.yaml")+"  onion: {image: '"+joinedTorImage+"'}\n")
	s.setApps(t, "shop.yaml", "site.yaml", "gateway.yaml", "onion.yaml")
	s.precast(t, "lock", "--all")
	s.commit(t, "Add the apps")
}

// setApps makes apps/ list these files of testdata/story.
func (s *story) setApps(t *testing.T, files ...string) {
	t.Helper()
	fill := strings.NewReplacer("STORY", s.name, "ADDRESS", s.address)
	for _, file := range files {
		text, err := os.ReadFile("testdata/story/" + file)
		require.NoError(t, err)
		s.write(t, "apps/"+file, fill.Replace(string(text)))
	}
	s.write(t, "apps/kustomization.yaml", "resources: ["+strings.Join(files, ", ")+"]\n")
}

func (s *story) firstSync(t *testing.T) {
	t.Helper()
	await(t, "the onion key's namespace", func() error { return s.Client.Create(t.Context(), s.key) })
	s.awaitHealthy(t)
	s.requireServing(t, firstPassword)
	assert.Equal(t, token, string(harness.Unsealed(t, s.Cluster, s.site, "api").Data["TOKEN"]))

	// What an autoscaler and the status writer set is not drift.
	s.Kubectl(t, "scale", "-n", gatewayNamespace, "deployment/"+s.name, "--replicas=2")
	s.get(t, gatewayNamespace, s.name, &s.gatewayService)
	require.Equal(t, "true", s.gatewayService.Labels[api.HijackLabel])
	s.deployer.requireNoDrift(t)
	s.assertGatewayUntouched(t)
	s.shopper.start(t, s.shopURL(t))
}

func (s *story) assertGatewayUntouched(t *testing.T) {
	t.Helper()
	var deployment appsv1.Deployment
	s.get(t, gatewayNamespace, s.name, &deployment)
	assert.EqualValues(t, 2, *deployment.Spec.Replicas)
	// The writer would put a lost label back, so the Service must not have been written at all.
	var service corev1.Service
	s.get(t, gatewayNamespace, s.name, &service)
	assert.Equal(t, s.gatewayService, service)
}

const secondPassword = "second-password"

func (s *story) rotation(t *testing.T) {
	t.Helper()
	s.setApps(t, "shop.yaml", "site.yaml", "gateway.yaml", "onion.yaml", "migration.yaml")
	s.rotate(t, secondPassword)
	s.awaitHealthy(t)

	s.requireServing(t, secondPassword)
	var migration batchv1.Job
	s.get(t, s.shop, "migration", &migration)
	assert.EqualValues(t, 1, migration.Status.Succeeded)
	assert.Equal(t, secondPassword, string(harness.Unsealed(t, s.Cluster, s.shop, "database").Data["PASSWORD"]))
	s.shopper.requireOnly(t, firstPassword, secondPassword)
	s.assertGatewayUntouched(t)
}

func (s *story) brokenRotation(t *testing.T) {
	t.Helper()
	serving := s.readyShopPods(t)
	s.deployer.sealFor(t, foreignKey().Certificate)
	s.rotate(t, "third-password")
	revision := s.head(t)
	s.deployer.notify(t)
	await(t, "the app to show as unhealthy", func() error { return s.deployer.failedToUnseal(t, revision) })

	// A new pod of the old ReplicaSet needs all that a restarted container does.
	require.NoError(t, s.Client.Delete(t.Context(), &serving[0]))
	s.requireServing(t, secondPassword)

	s.deployer.sealFor(t, harness.SealingKey().Certificate)
	s.git(t, "checkout", ".")
	s.git(t, "revert", "--no-edit", "HEAD")
	s.push(t)
	s.awaitHealthy(t)
	s.requireServing(t, secondPassword)
	s.shopper.requireOnly(t, firstPassword, secondPassword)
	s.assertGatewayUntouched(t)
}

func (s *story) oldSecretsGo(t *testing.T) {
	t.Helper()
	current := s.readyShopPods(t)[0].Spec.Containers[0].EnvFrom[0].SecretRef.Name
	require.Regexp(t, "^database-[0-9a-f]{10}$", current)
	want := []string{"SealedSecret database", "SealedSecret " + current, "Secret database", "Secret " + current}
	await(t, "the old Secrets to go", func() error {
		return same(want, kindsAndNames(s.list(t, "sealedsecrets,secrets", s.shop)))
	})
}

func (s *story) removal(t *testing.T) {
	t.Helper()
	require.Subset(t, s.families(t), []string{
		"ExternalService " + s.name, "Deployment " + s.name, "Service " + s.name, "NetworkPolicy " + s.name,
		"OnionService site", "Deployment site-tor-daemon", "ConfigMap site-tor-config",
	})
	hasRule := func() bool {
		var rules corev1.ConfigMap
		s.get(t, "kube-system", "coredns-custom", &rules)
		return strings.Contains(rules.Data[api.DefaultRulesKey], " "+s.name+".example.com")
	}
	require.True(t, hasRule())

	s.setApps(t, "shop.yaml", "site.yaml", "migration.yaml")
	s.commit(t, "Remove the gateway and the onion service")
	s.awaitHealthy(t)
	await(t, "the parents and children to go", func() error { return same(nil, s.families(t)) })
	harness.WaitFor(t, "the hijack to end", func() bool { return !hasRule() })

	var key corev1.Secret
	s.get(t, s.site, s.key.GetName(), &key)
	assert.Equal(t, s.key.GetResourceVersion(), key.ResourceVersion)
	s.shopper.requireOnly(t, firstPassword, secondPassword)
}

// families returns the gateway, the onion service and their children, as far as the cluster has them.
func (s *story) families(t *testing.T) []string {
	t.Helper()
	const kinds = "onionservices,deployments,services,configmaps,networkpolicies,horizontalpodautoscalers," +
		"poddisruptionbudgets,serviceaccounts,roles,rolebindings"
	parents := []string{"ExternalService/" + s.name, "OnionService/site"}
	objects := slices.Concat(s.list(t, kinds, s.site), s.list(t, kinds+",externalservices", gatewayNamespace))
	return kindsAndNames(slices.DeleteFunc(objects, func(o unstructured.Unstructured) bool {
		isParent := slices.Contains(parents, o.GetKind()+"/"+o.GetName())
		return !isParent && !slices.Contains(parents, o.GetAnnotations()[api.OwnerAnnotation])
	}))
}

func kindsAndNames(objects []unstructured.Unstructured) []string {
	var names []string
	for _, o := range objects {
		names = append(names, o.GetKind()+" "+o.GetName())
	}
	slices.Sort(names)
	return names
}

func same(want, got []string) error {
	if !slices.Equal(want, got) {
		return fmt.Errorf("want %q, got %q", want, got)
	}
	return nil
}

// readyShopPods returns the pods that the shop's Service leads to.
func (p *platform) readyShopPods(t *testing.T) []corev1.Pod {
	t.Helper()
	return slices.DeleteFunc(p.pods(t, p.shop, client.MatchingLabels{"app": "shop"}), func(pod corev1.Pod) bool {
		isReady := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		})
		return !isReady || pod.DeletionTimestamp != nil
	})
}

// requireServing waits until the shop has two ready pods, which started with that password.
func (p *platform) requireServing(t *testing.T, password string) {
	t.Helper()
	await(t, "the shop's pods", func() error {
		var pages []string
		for _, pod := range p.readyShopPods(t) {
			pages = append(pages, fetchPage("http://"+pod.Status.PodIP+":8080/"))
		}
		return same([]string{password, password}, pages)
	})
}
