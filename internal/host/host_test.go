package host

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestOnlyTheUsersOwnMetadataIsInherited(t *testing.T) {
	const helmFile = "postrenderer.helm.sh/postrender-filename"
	parent := map[string]string{
		"team": "shop", helmFile: "templates/a.yaml", SyncWaveAnnotation: "1",
		LocalConfigAnnotation: "true", "precast.dev/roll": "true", "argocd.argoproj.io/tracking-id": "shop:/Secret:db",
		"kubectl.kubernetes.io/last-applied-configuration": `{"stringData": {"password": "hunter2"}}`,
	}
	assert.Equal(t, map[string]string{"team": "shop", helmFile: "templates/a.yaml", SyncWaveAnnotation: "1"},
		Inheritable(parent))
	assert.Len(t, parent, 7, "the parent's own map must stay as it is")
}

// A stored source hash covers the result, so no key may move from one list to the other.
func TestWhatATemplateKeeps(t *testing.T) {
	const helmFile = "postrenderer.helm.sh/postrender-filename"
	both := map[string]string{"team": "shop", helmFile: "a.yaml", instanceLabel: "app", "precast.dev/roll": "true"}
	labels, annotations := ForTemplate(&metav1.ObjectMeta{Labels: both, Annotations: both})
	assert.Equal(t, map[string]string{"team": "shop", helmFile: "a.yaml"}, labels)
	assert.Equal(t, map[string]string{"team": "shop", instanceLabel: "app"}, annotations)
}

func TestPruningIsStoppedAndAllowedAgainBesideOtherOptions(t *testing.T) {
	o := &metav1.ObjectMeta{
		Labels:      map[string]string{applySetLabel: "set", "team": "shop"},
		Annotations: map[string]string{argoSyncOptions: "Replace=true", CopyAnnotations[0]: "{}"},
	}
	KeepFromPruning(o)
	KeepFromPruning(o)
	assert.Equal(t, map[string]string{argoSyncOptions: "Replace=true,Prune=false", fluxPruning: "disabled"}, o.Annotations)
	assert.Equal(t, map[string]string{"team": "shop"}, o.Labels)

	AllowPruning(o)
	assert.Equal(t, map[string]string{argoSyncOptions: "Replace=true"}, o.Annotations)
}

func TestWhatSyncsAnObjectIsNamed(t *testing.T) {
	for want, o := range map[string]*metav1.ObjectMeta{
		"":                   {},
		"Argo CD's app shop": {Annotations: map[string]string{"argocd.argoproj.io/tracking-id": "shop:/Secret:web/db"}},
		"Flux's Kustomization flux/apps": {Labels: map[string]string{
			"kustomize.toolkit.fluxcd.io/name": "apps", "kustomize.toolkit.fluxcd.io/namespace": "flux",
		}},
	} {
		assert.Equal(t, want, SyncedBy(o))
	}
}

func TestAWaveComesBeforeAHooksWeight(t *testing.T) {
	assert.Equal(t, 0, SyncWave(nil))
	assert.Equal(t, -5, SyncWave(map[string]string{"helm.sh/hook-weight": "-5"}))
	assert.Equal(t, 2, SyncWave(map[string]string{"helm.sh/hook-weight": "-5", SyncWaveAnnotation: "2"}))
}
