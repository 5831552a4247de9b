//go:build e2e

package node

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/precast-krm/precast/e2e/harness"
)

// deployer is Flux or Argo CD, set up with the examples' manifests to follow one repository.
type deployer interface {
	start(t *testing.T)
	// renders reports whether it runs precast itself.
	renders() bool
	// sealFor sets the certificate of later renders.
	sealFor(t *testing.T, certificate string)
	// notify does what a Git host's webhook does.
	notify(t *testing.T)
	// healthy returns nil once a commit is deployed and healthy, and else the app's state.
	healthy(t *testing.T, revision string) error
	// failedToUnseal returns nil once a sync of a commit has ended, and the app is unhealthy for that reason.
	failedToUnseal(t *testing.T, revision string) error
	// requireNoDrift has it compare the cluster with Git once more.
	requireNoDrift(t *testing.T)
}

var deployers = map[string]func(*testing.T, *platform) deployer{
	"flux":   newFlux,
	"argocd": newArgoApp,
	"plugin": newPluginApp,
}

// example returns a file of examples/, with some text replaced, all of which must be there.
func example(t *testing.T, name string, oldAndNew ...string) string {
	t.Helper()
	text := readFile(t, harness.RepoPath("examples", name))
	for pair := range slices.Chunk(oldAndNew, 2) {
		require.Contains(t, text, pair[0])
	}
	return strings.NewReplacer(oldAndNew...).Replace(text)
}

// install applies a deployer's own objects.
func (p *platform) install(t *testing.T, manifests string) {
	t.Helper()
	p.installed = manifests
	p.Apply(t, manifests)
}

// getAs reads an object of a kind whose Go type the tests lack.
func (p *platform) getAs(t *testing.T, apiVersion, kind, namespace, name string, into any) {
	t.Helper()
	var object unstructured.Unstructured
	object.SetAPIVersion(apiVersion)
	object.SetKind(kind)
	p.get(t, namespace, name, &object)
	text, err := object.MarshalJSON()
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, into))
}

// renderedFolder is what the deployers without the plugin share.
type renderedFolder struct{ *platform }

func (renderedFolder) renders() bool { return false }

func (f renderedFolder) sealFor(t *testing.T, certificate string) {
	t.Helper()
	f.write(t, "envs/prod/cert.pem", certificate)
}

type flux struct {
	renderedFolder

	controller *harness.Process
}

var sharedFlux harness.Shared[*harness.Process]

func newFlux(t *testing.T, p *platform) deployer {
	t.Helper()
	return flux{renderedFolder{p}, sharedFlux.Get(t, p.StartFlux)}
}

const gitRepository = `---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: %s, namespace: flux-system}
spec: {url: %q, ref: {branch: main}, interval: 1m}
`

func (f flux) start(t *testing.T) {
	t.Helper()
	kustomizations := example(t, "flux/clusters/prod/apps.yaml",
		"name: apps", "name: "+f.name, "name: flux-system", "name: "+f.name)
	f.install(t, kustomizations+fmt.Sprintf(gitRepository, f.name, f.server.URL))
}

func (f flux) kustomizations() []string { return []string{f.name, f.name + "-rolled"} }

// reconcile asks for a pass over an object, and returns the request's token.
func (f flux) reconcile(t *testing.T, object string) string {
	t.Helper()
	request := rand.Text()
	f.Kubectl(t, "annotate", "--overwrite", "-n", harness.FluxNamespace, object,
		"reconcile.fluxcd.io/requestedAt="+request)
	return request
}

func (f flux) notify(t *testing.T) {
	t.Helper()
	f.reconcile(t, "gitrepository/"+f.name)
}

type fluxStatus struct {
	Conditions             []metav1.Condition
	LastAppliedRevision    string
	LastAttemptedRevision  string
	LastHandledReconcileAt string
}

func (f flux) status(t *testing.T, name string) fluxStatus {
	t.Helper()
	var object struct{ Status fluxStatus }
	f.getAs(t, "kustomize.toolkit.fluxcd.io/v1", "Kustomization", harness.FluxNamespace, name, &object)
	return object.Status
}

func (f flux) healthy(t *testing.T, revision string) error {
	t.Helper()
	for _, name := range f.kustomizations() {
		status := f.status(t, name)
		applied := strings.HasSuffix(status.LastAppliedRevision, revision)
		if !applied || !meta.IsStatusConditionTrue(status.Conditions, "Ready") {
			return fmt.Errorf("%s: %+v", name, status)
		}
	}
	return nil
}

func (f flux) failedToUnseal(t *testing.T, revision string) error {
	t.Helper()
	status := f.status(t, f.name)
	ready := meta.FindStatusCondition(status.Conditions, "Ready")
	failed := ready.Reason == "HealthCheckFailed" && strings.Contains(ready.Message, "SealedSecret/")
	if !strings.HasSuffix(status.LastAttemptedRevision, revision) || !failed {
		return fmt.Errorf("%+v", status)
	}
	return nil
}

// requireNoDrift has the two Kustomizations run in turn, as neither may undo the other's work.
func (f flux) requireNoDrift(t *testing.T) {
	t.Helper()
	revision := f.head(t)
	for _, name := range f.kustomizations() {
		request := f.reconcile(t, "kustomization/"+name)
		await(t, "another pass over "+name, func() error {
			handled := same([]string{request}, []string{f.status(t, name).LastHandledReconcileAt})
			return errors.Join(handled, f.healthy(t, revision))
		})
		outcomes := f.lastOutcomes(name)
		require.NotEmpty(t, outcomes)
		for object, outcome := range outcomes {
			assert.Equal(t, "unchanged", outcome, object)
		}
	}
}

// lastOutcomes returns what a Kustomization's last pass did to each object. Only the log tells.
func (f flux) lastOutcomes(name string) (outcomes map[string]string) {
	for line := range strings.Lines(f.controller.Log()) {
		var entry struct {
			Msg, Name string
			Output    map[string]string
		}
		err := json.Unmarshal([]byte(line), &entry)
		if err == nil && entry.Name == name && entry.Msg == "server-side apply completed" {
			outcomes = entry.Output
		}
	}
	return outcomes
}

// argoApp is an Application on a rendered folder.
type argoApp struct {
	renderedFolder

	repoServer harness.RepoServer
}

var sharedArgoCD harness.Shared[harness.RepoServer]

func newArgoApp(t *testing.T, p *platform) deployer {
	t.Helper()
	return argoApp{renderedFolder{p}, sharedArgoCD.Get(t, p.StartArgoCD)}
}

func (a argoApp) start(t *testing.T) {
	t.Helper()
	a.startFrom(t, "rendered.yaml")
}

func (a argoApp) startFrom(t *testing.T, file string, oldAndNew ...string) {
	t.Helper()
	oldAndNew = append(oldAndNew, "name: prod", "name: "+a.name, "https://git.example.com/platform.git", a.server.URL)
	a.install(t, example(t, "argocd/environment/"+file, oldAndNew...))
}

const argoRefresh = "argocd.argoproj.io/refresh"

func (a argoApp) notify(t *testing.T) {
	t.Helper()
	a.refresh(t, "normal")
}

// refresh returns once Argo CD has compared the cluster with the newest commit.
func (a argoApp) refresh(t *testing.T, depth string) {
	t.Helper()
	a.Kubectl(t, "annotate", "--overwrite", "-n", harness.ArgoNamespace, "application/"+a.name, argoRefresh+"="+depth)
	await(t, "a refresh", func() error {
		return same([]string{""}, []string{a.application(t).Metadata.Annotations[argoRefresh]})
	})
}

// application is what the tests read of an Application.
type application struct {
	Metadata struct{ Annotations map[string]string }
	Status   struct {
		Conditions []struct{ Message string }
		Sync       struct{ Status, Revision string }
		Health     struct{ Status string }
		Resources  []struct {
			Kind, Name, Status string
			Health             struct{ Status, Message string }
		}
		OperationState struct {
			Phase, Message, StartedAt string
			RetryCount                int
			SyncResult                struct{ Revision string }
		}
	}
}

func (a argoApp) application(t *testing.T) (app application) {
	t.Helper()
	a.getAs(t, "argoproj.io/v1alpha1", "Application", harness.ArgoNamespace, a.name, &app)
	return app
}

func (a argoApp) healthy(t *testing.T, revision string) error {
	t.Helper()
	status := a.application(t).Status
	synced := status.Sync.Status == "Synced" && status.Sync.Revision == revision
	if !synced || status.Health.Status != "Healthy" || status.OperationState.Phase != "Succeeded" {
		return fmt.Errorf("%+v", status)
	}
	return nil
}

func (a argoApp) failedToUnseal(t *testing.T, revision string) error {
	t.Helper()
	status := a.application(t).Status
	sync := status.OperationState
	ended := sync.SyncResult.Revision == revision && (sync.Phase != "Running" || sync.RetryCount > 0)
	if !ended || status.Health.Status != "Degraded" || !strings.Contains(fmt.Sprint(status.Resources), "could decrypt") {
		return fmt.Errorf("%+v", status)
	}
	return nil
}

func (a argoApp) requireNoDrift(t *testing.T) {
	t.Helper()
	// The app heals itself, so drift shows as a later sync or as OutOfSync.
	before := a.application(t).Status.OperationState
	a.refresh(t, "hard")
	after := a.application(t).Status
	require.Equal(t, "Synced", after.Sync.Status, "%+v", after)
	require.Equal(t, before, after.OperationState)
	require.Zero(t, before.RetryCount, "the first attempt failed")
}

// pluginApp is an Application on the environment's sources, with a sidecar of its own.
type pluginApp struct {
	argoApp

	// sidecar has the sidecar's settings, and is first on its PATH.
	sidecar string
}

func newPluginApp(t *testing.T, p *platform) deployer {
	t.Helper()
	definition := readFile(t, harness.RepoPath("deploy/argocd/named-plugin/plugin.yaml"))
	app := pluginApp{
		argoApp: argoApp{renderedFolder{p}, sharedArgoCD.Get(t, p.StartArgoCD)},
		sidecar: harness.WriteFiles(t, map[string]string{
			"plugin.yaml":  strings.Replace(definition, "name: precast", "name: "+p.name, 1),
			"precast.yaml": example(t, "argocd/environment/precast.yaml"),
			"cert.pem":     harness.SealingKey().Certificate,
		}),
	}
	path := harness.PathWith(app.sidecar + ":" + filepath.Dir(harness.PrecastBinary(t)))
	settings := "PRECAST_CONFIG=" + filepath.Join(app.sidecar, "precast.yaml")
	app.repoServer.StartPlugin(t, app.sidecar, append([]string{path, settings}, p.env...)...)
	return app
}

// start asks for server-side apply, so that both of Argo CD's ways to apply and compare are run.
func (a pluginApp) start(t *testing.T) {
	t.Helper()
	a.startFrom(t, "with-plugin.yaml", "precast-v1", a.name+"-v1",
		"syncPolicy:", "syncPolicy:\n    syncOptions: [ServerSideApply=true]")
}

func (pluginApp) renders() bool { return true }

func (a pluginApp) sealFor(t *testing.T, certificate string) {
	t.Helper()
	require.NoError(t, os.WriteFile(filepath.Join(a.sidecar, "cert.pem"), []byte(certificate), 0o644))
}
