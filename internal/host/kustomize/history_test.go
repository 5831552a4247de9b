package kustomize

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	settings "github.com/precast-krm/precast/api/settings/v1alpha1"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/yamltree"
)

const (
	clientsPath = "spec/authorizedClients/name"
	keySecret   = "apiVersion: v1\nkind: Secret\nmetadata: {name: key}\n"
)

var onionKinds = krm.Kinds{{
	GroupKind: schema.GroupKind{Group: "tor.k8s.torproject.org", Kind: "OnionService"},
	References: []krm.Reference{
		{Path: clientsPath, GroupKind: krm.SecretKind}, {Path: clientsPath, GroupKind: krm.ConfigMapKind},
	},
}}

func buildOnions(top, dir string) ([]*krm.Object, []krm.Finding) {
	reader := krm.Reader{Findings: new(krm.Findings)}
	built := Build(filepath.Join(top, dir), repo.Root(repo.Real(top)), settings.Kustomize{}, onionKinds, &reader)
	return built, reader.Findings.Sorted()
}

func TestAParentsNamesFollowOnce(t *testing.T) {
	named := func(kind, metadata string) string {
		return "---\n{apiVersion: v1, kind: " + kind + ", metadata: {" + metadata + "}}\n"
	}
	// The second name is what the first becomes, so following twice would show.
	objects := onion + "  authorizedClients: [{name: a}, {name: x-a}, {name: local}, {name: far}, {name: absent}]\n" +
		named("Secret", "name: a") + named("Secret", "name: x-a") + named("Secret", "name: far, namespace: other") +
		named("ConfigMap", "name: local, annotations: {config.kubernetes.io/local-config: 'true'}")
	for _, taught := range []string{"", "configurations: [names.yaml]"} {
		top := write(t, files{
			"kustomization.yaml": "resources: [all.yaml]\nnamePrefix: x-\n" + taught,
			"all.yaml":           objects,
			"names.yaml":         "nameReference: [{kind: Secret, fieldSpecs: [{path: " + clientsPath + "}]}]",
		})
		built, _ := buildOnions(top, ".")
		require.Len(t, built, 4)
		var names []string
		yamltree.Scalars(yamltree.Get(built[3].Tree(), "spec"), nil, func(_ *field.Path, name string) {
			names = append(names, name)
		})
		assert.Equal(t, []string{"x-a", "x-x-a", "x-local", "far", "absent"}, names, taught)
		for _, o := range built {
			assert.Empty(t, o.Annotations)
		}
	}
}

// nestedBases writes a kustomization with up to two below it. Each may have affixes, and a Secret named key.
func nestedBases(random *rand.Rand, dir string, depth int, texts files) {
	var resources []string
	texts[dir+"/own.yaml"] = ""
	if random.IntN(2) == 0 {
		texts[dir+"/own.yaml"] = keySecret
	}
	for _, base := range []string{"left", "right"}[:min(depth, random.IntN(4), 2)] {
		nestedBases(random, dir+"/"+base, depth-1, texts)
		resources = append(resources, base)
	}
	texts[dir+"/kustomization.yaml"] = fmt.Sprintf("{namespace: web, namePrefix: %q, nameSuffix: %q, resources: [%s]}",
		[]string{"", "a-", "b-", "c-"}[random.IntN(4)], []string{"", "", "-x", "-y"}[random.IntN(4)],
		krm.Join(append(resources, "own.yaml")))
}

func TestAParentGetsTheSecretThatKustomizeGivesAPodBesideIt(t *testing.T) {
	const readers = "---\n" + onion + "  authorizedClients: [{name: key}]\n" +
		"---\n{apiVersion: v1, kind: Pod, metadata: {name: app}, spec: {imagePullSecrets: [{name: key}]}}\n"
	random, compared := rand.New(rand.NewPCG(1, 1)), map[string]int{}
	for range 300 {
		texts := files{}
		nestedBases(random, "top", 2, texts)
		own := slices.DeleteFunc(slices.Sorted(maps.Keys(texts)), IsFile)
		texts[own[random.IntN(len(own))]] += readers
		top := write(t, texts)

		built, findings := buildOnions(top, "top")
		names := map[string]string{}
		for _, o := range built {
			for _, name := range append(yamltree.Select(o.Tree(), clientsPath),
				yamltree.Select(o.Tree(), "spec/imagePullSecrets/name")...) {
				names[o.ID.Kind] = name.Value
			}
		}
		if built != nil { // kustomize refuses two Secrets of one name, and a name that is ambiguous
			require.Empty(t, findings, texts)
			require.Equal(t, names["Pod"], names["OnionService"], texts)
			compared[names["Pod"]]++
		}
	}
	assert.Greater(t, len(compared), 30, "too few layouts were built")
}

func TestANameThatTwoBasesHaveIsAnError(t *testing.T) {
	top := write(t, files{
		"kustomization.yaml":   "{namePrefix: prod-, resources: [a, b, onion.yaml]}",
		"onion.yaml":           onion + "  authorizedClients: [{name: key}]\n",
		"a/kustomization.yaml": "{namePrefix: a-, secretGenerator: [{name: key, options: {disableNameSuffixHash: true}}]}",
		"b/kustomization.yaml": "{namePrefix: b-, secretGenerator: [{name: key, options: {disableNameSuffixHash: true}}]}",
	})
	_, findings := buildOnions(top, ".")
	assert.Regexp(t, `onion.yaml:5: error: OnionService default/prod-wiki: spec.authorizedClients.name: `+
		`both Secret default/prod-a-key and Secret default/prod-b-key have had the name "key"`,
		fmt.Sprint(findings))
}

func TestANameThatPatchesChangeInTwoOverlaysIsAnError(t *testing.T) {
	const overlay = `{resources: [../base], patches: [
  {target: {kind: Secret}, patch: '- {op: replace, path: /metadata/name, value: key-%[1]s}'},
  {target: {kind: OnionService}, patch: '- {op: replace, path: /metadata/name, value: wiki-%[1]s}'}]}`
	top := write(t, files{
		"kustomization.yaml":      "resources: [a, b]",
		"base/kustomization.yaml": "resources: [all.yaml]",
		"base/all.yaml":           onion + "  authorizedClients: [{name: key}]\n---\n" + keySecret,
		"a/kustomization.yaml":    fmt.Sprintf(overlay, "a"),
		"b/kustomization.yaml":    fmt.Sprintf(overlay, "b"),
	})
	_, findings := buildOnions(top, ".")
	assert.Contains(t, fmt.Sprint(findings), "error: OnionService default/wiki-b: "+
		"spec.authorizedClients.name: both Secret default/key-a and Secret default/key-b have had")
}

// kustomize itself overlooks an object that it has never renamed.
func TestTheObjectBesideAParentOutranksOneOfABase(t *testing.T) {
	top := write(t, files{
		"kustomization.yaml":   "resources: [a, all.yaml]",
		"all.yaml":             keySecret + "---\n" + onion + "  authorizedClients: [{name: key}]\n",
		"a/kustomization.yaml": "{namePrefix: a-, resources: [key.yaml]}",
		"a/key.yaml":           keySecret,
	})
	built, findings := buildOnions(top, ".")
	require.Empty(t, findings)
	assert.Equal(t, "key", yamltree.Select(built[2].Tree(), clientsPath)[0].Value)
}
