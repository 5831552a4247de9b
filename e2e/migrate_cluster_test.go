//go:build e2e

package e2e

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fluxcd/pkg/ssa"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/precast-krm/precast/e2e/harness"
	"github.com/precast-krm/precast/internal/testing/operatortest"
	"github.com/precast-krm/precast/internal/testing/secrettest"
)

type manifestList = []*unstructured.Unstructured

// migration is a cluster that the operators run, and the folder of the administrator who moves it.
type migration struct {
	*harness.Cluster

	operators operatortest.Cluster
	home      folder
	// inputs are what the team wrote, and before is the cluster as the operators left it.
	inputs, before manifestList
	secrets        []string
	hijackChanges  func() []string
	writer         *runningWriter
	fluxInventory  manifestList
}

const (
	migrationSettings = `{apiVersion: precast.dev/v1alpha1, kind: Precast, metadata: {name: precast}, spec: {
  onion: {balancerImage: "example.com/balancer:1"},
  egress: {image: "envoyproxy/envoy:distroless-v1.40.2"}, ssm: {parametersFile: ../parameters.yaml},
  sealing: {certificateFile: cert.pem, seed: ` + operatortest.Seed + `}}}`
	// migratedKinds are those of the parents, of their children, and of the operators themselves.
	migratedKinds = "onionservices,onionbalancedservices,tors,externalservices,secrets,services,configmaps,deployments," +
		"serviceaccounts,roles,rolebindings,hpa,networkpolicies,pdb,servicemonitors"
)

func standInPath(name string) string {
	return harness.RepoPath("internal/testing/operatortest/testdata", name)
}

func standInApp(tb testing.TB) manifestList {
	tb.Helper()
	text, err := os.ReadFile(standInPath("app.yaml"))
	require.NoError(tb, err)
	return harness.ParseManifests(tb, string(text))
}

// newMigration starts a cluster with stand-ins for the operators' installations, and no controllers.
func newMigration(tb testing.TB, inputs manifestList) *migration {
	tb.Helper()
	m := &migration{Cluster: harness.StartCluster(tb), inputs: inputs}
	m.home = folder(harness.WriteFiles(tb, map[string]string{
		".git/HEAD": "", "parameters.yaml": operatortest.ParametersFile(),
		"app/cert.pem": harness.SealingKey().Certificate, "app/precast.yaml": migrationSettings,
	}))
	m.operators = operatortest.Cluster{Interface: dynamic.NewForConfigOrDie(m.Config)}
	m.Kubectl(tb, "apply", "-f", standInPath("egress-operator.yaml"),
		"-f", harness.RepoPath("e2e/testdata/servicemonitor-crd.yaml"),
		"-f", harness.ModuleDir(tb, "github.com/bitnami/sealed-secrets")+"/helm/sealed-secrets/crds")
	m.helm(tb, "install", "--create-namespace", "-n", "tor-controller", "tor-controller", standInPath("tor-controller"))
	m.helm(tb, "install", "-n", "kube-system", "aws-ssm", standInPath("aws-ssm"))
	m.WaitForCRDs(tb)
	for _, o := range inputs {
		if o.GetNamespace() != "" {
			m.EnsureNamespace(tb, o.GetNamespace())
		}
	}
	m.writeInputs(tb)
	return m
}

func (m *migration) helm(tb testing.TB, args ...string) string {
	tb.Helper()
	env := []string{"KUBECONFIG=" + m.Kubeconfig, "HOME=" + tb.TempDir()}
	return harness.Command{Args: append([]string{"helm"}, args...), Env: env}.MustRun(tb)
}

// startControllers runs the garbage collector, and has Deployments' pods become ready.
func (m *migration) startControllers(tb testing.TB) {
	tb.Helper()
	m.StartControllers(tb,
		"garbage-collector-controller", "deployment-controller", "replicaset-controller", "serviceaccount-controller")
	ready := jsonMergePatch(`{"status": {"phase": "Running",
		"conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": "2000-01-01T00:00:00Z"}]}}`)
	pass := func(ctx context.Context) {
		// What fails is tried again in the next pass.
		var pods corev1.PodList
		_ = m.Client.List(ctx, &pods, client.MatchingFields{"status.phase": string(corev1.PodPending)})
		for _, pod := range pods.Items {
			_ = m.Client.Status().Patch(ctx, &pod, ready)
		}
	}
	var kubelet sync.WaitGroup
	kubelet.Go(func() {
		for ctx := tb.Context(); ctx.Err() == nil; time.Sleep(500 * time.Millisecond) {
			pass(ctx)
		}
	})
	tb.Cleanup(kubelet.Wait)
}

func (m *migration) writeInputs(tb testing.TB) {
	tb.Helper()
	m.home.write(tb, "app/app.yaml", streamOf(tb, m.inputs))
}

// remember notes the state that a move must keep, and the values that it must not print.
func (m *migration) remember(tb testing.TB) {
	tb.Helper()
	m.before = m.state(tb)
	for _, secret := range ofKind(m.before, "Secret") {
		for entry, value := range operatortest.Entries(tb, secret) {
			if len(value) > 8 && len(value) < 200 && entry != "onionAddress" {
				m.secrets = append(m.secrets, string(value))
			}
		}
	}
	require.NotEmpty(tb, m.secrets)
	m.hijackChanges = m.watchHijackLabels(tb)
}

// state leaves out what Kubernetes makes for itself.
func (m *migration) state(tb testing.TB) (state manifestList) {
	tb.Helper()
	var list unstructured.UnstructuredList
	require.NoError(tb,
		list.UnmarshalJSON([]byte(m.Kubectl(tb, "get", migratedKinds, "-A", "-o=json", "--show-managed-fields"))))
	for _, o := range list.Items {
		builtIn := o.GetNamespace() == "default" || strings.HasPrefix(o.GetNamespace(), "kube-") || o.GetName() == "default"
		if !builtIn || strings.Contains(o.GetName(), "aws-ssm") {
			state = append(state, &o)
		}
	}
	return state
}

// try runs precast-migrate, which must print no key or value. The result has all its output in Stdout.
func (m *migration) try(tb testing.TB, command harness.Command) harness.Result {
	tb.Helper()
	result := command.Run(tb)
	result.Stdout = result.Stderr + result.Stdout
	for _, secret := range m.secrets {
		assert.Empty(tb, secrettest.Leak(result.Stdout, secret), "%s printed a secret", command.Args)
	}
	return result
}

func (m *migration) command(tb testing.TB, line string) harness.Command {
	tb.Helper()
	return m.MigrateCommand(tb, string(m.home), strings.Fields(line)...)
}

// exits runs a command line, requires its exit code, and returns its output.
func (m *migration) exits(tb testing.TB, code int, line string) string {
	tb.Helper()
	result := m.try(tb, m.command(tb, line))
	require.Equal(tb, code, result.ExitCode, "%s\n%s", line, result.Stdout)
	return result.Stdout
}

// twice runs a command line, and requires that a second run has nothing left to do.
func (m *migration) twice(tb testing.TB, line string) {
	tb.Helper()
	m.exits(tb, 0, line)
	assert.NotContains(tb, m.exits(tb, 0, line), "[1/", line)
}

// pinAsExported gives the inputs the annotations that export prints.
func (m *migration) pinAsExported(tb testing.TB) {
	tb.Helper()
	m.exits(tb, 0, "export --output exported")
	for _, exported := range harness.ParseManifests(tb, m.home.read(tb, "exported/parents.yaml")) {
		if input := sameAmong(m.inputs, exported); input != nil {
			input.SetAnnotations(exported.GetAnnotations())
		}
	}
	m.writeInputs(tb)
}

func (m *migration) render(tb testing.TB) manifestList {
	tb.Helper()
	return harness.ParseManifests(tb, renderCommand(tb, m.home, "app").MustRun(tb))
}

func (m *migration) installWriter(tb testing.TB) {
	tb.Helper()
	m.writer = deployWriter(tb, m.Cluster).startWriter(tb, "--leader-elect=false")
}

// operateOnceStarted has the stand-ins work when a rollback has come to wait for them.
func (m *migration) operateOnceStarted(tb testing.TB) func(*harness.Process) {
	tb.Helper()
	done := false
	return func(rollback *harness.Process) {
		if !done && strings.Contains(rollback.Log(), "to be back") {
			done = true
			m.operators.Operate(tb, m.inputs...)
		}
	}
}

// rollBack requires that the command waits for the operators' workloads.
func (m *migration) rollBack(tb testing.TB, flags string) {
	tb.Helper()
	rollback, operate := m.command(tb, "rollback backup --yes"+flags).Start(tb), m.operateOnceStarted(tb)
	harness.WaitFor(tb, "the rollback to end", func() bool {
		operate(rollback)
		return rollback.Exited()
	})
	require.Zero(tb, rollback.Wait(tb), rollback.Log())
	require.Contains(tb, rollback.Log(), "to be back")
}

// upgradeTheOperators changes fields that a rollback writes, with Helm's server-side apply.
func (m *migration) upgradeTheOperators(tb testing.TB) {
	tb.Helper()
	for release, namespace := range map[string]string{"tor-controller": "tor-controller", "aws-ssm": "kube-system"} {
		chart := folder(tb.TempDir())
		require.NoError(tb, os.CopyFS(string(chart), os.DirFS(standInPath(release))))
		newer := strings.NewReplacer(":0.10.0", ":0.11.0", ":v0.1.7", ":v0.1.8", "replicas: ", "replicas: 3 # was ")
		chart.write(tb, "templates/operator.yaml", newer.Replace(chart.read(tb, "templates/operator.yaml")))
		if release == "tor-controller" {
			const crds = "templates/crds.yaml"
			chart.write(tb, crds, strings.ReplaceAll(chart.read(tb, crds), "integer", "number"))
		}
		m.helm(tb, "upgrade", "--server-side=true", "-n", namespace, release, string(chart))
	}
}

// applyAndPruneSecrets is kubectl's client-side apply, which prunes what it once applied.
func (m *migration) applyAndPruneSecrets(tb testing.TB, objects manifestList) {
	tb.Helper()
	apply := m.KubectlCommand("apply", "--prune", "--all", "--prune-allowlist=core/v1/Secret", "-f", "-")
	apply.Stdin = streamOf(tb, objects)
	apply.MustRun(tb)
}

// syncWithFlux applies and prunes with Flux's library, as kustomize-controller calls it.
func (m *migration) syncWithFlux(tb testing.TB, objects manifestList) {
	tb.Helper()
	flux := ssa.NewResourceManager(m.Client, nil,
		ssa.Owner{Field: "kustomize-controller", Group: "kustomize.toolkit.fluxcd.io"})
	objects = harness.ParseManifests(tb, streamOf(tb, objects))
	flux.SetOwnerLabels(objects, "app", "flux-system")
	writerCluster{Cluster: m.Cluster}.sync(tb, streamOf(tb, objects))

	stale := slices.DeleteFunc(m.fluxInventory,
		func(old *unstructured.Unstructured) bool { return sameAmong(objects, old) != nil })
	_, err := flux.DeleteAll(tb.Context(), stale, ssa.DeleteOptions{
		PropagationPolicy: metav1.DeletePropagationBackground,
		Inclusions:        flux.GetOwnerLabels("app", "flux-system"),
		Exclusions:        map[string]string{"kustomize.toolkit.fluxcd.io/prune": "disabled"},
	})
	require.NoError(tb, err)
	m.fluxInventory = objects
}

// current returns the live state of an object, which must exist.
func (m *migration) current(tb testing.TB, o *unstructured.Unstructured) *unstructured.Unstructured {
	tb.Helper()
	live := m.operators.Get(tb, o)
	require.NotNil(tb, live, "%s is gone", labelOf(o))
	return live
}

func labelOf(o *unstructured.Unstructured) string {
	return o.GetKind() + " " + path.Join(o.GetNamespace(), o.GetName())
}

func sameAmong(objects manifestList, wanted *unstructured.Unstructured) *unstructured.Unstructured {
	for _, o := range objects {
		if labelOf(o) == labelOf(wanted) {
			return o
		}
	}
	return nil
}

func ofKind(objects manifestList, kinds ...string) manifestList {
	return slices.DeleteFunc(slices.Clone(objects), func(o *unstructured.Unstructured) bool {
		return !slices.Contains(kinds, o.GetKind())
	})
}

func namedAmong(objects manifestList, names ...string) manifestList {
	return slices.DeleteFunc(slices.Clone(objects), func(o *unstructured.Unstructured) bool {
		return !slices.Contains(names, o.GetName())
	})
}

func streamOf(tb testing.TB, objects manifestList) string {
	tb.Helper()
	var stream strings.Builder
	for _, o := range objects {
		text, err := o.MarshalJSON()
		require.NoError(tb, err)
		stream.WriteString("---\n" + string(text))
	}
	return stream.String()
}
