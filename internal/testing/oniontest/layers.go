package oniontest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/precast-krm/precast/internal/testing/rendertest"
)

// Loss is a way to lose a list of clients: what the base says in its place, and a patch of one layer.
type Loss struct{ Name, Base, Patch string }

const listed = "  " + ListsAlice + "\n"

// NoLoss keeps the list.
var NoLoss = Loss{Name: "kept", Base: listed}

// Losses are the ways to delete, null and blank the list.
var Losses = []Loss{
	{Name: "deleted"},
	{Name: "null", Base: "  authorizedClients: null\n"},
	{Name: "blank", Base: "  authorizedClients:\n  # - name: alice\n"},
	{Name: "deleted by a patch", Base: listed, Patch: "- {op: remove, path: /spec/authorizedClients}"},
	{Name: "emptied by a patch", Base: listed, Patch: "- {op: remove, path: /spec/authorizedClients/0}"},
	{Name: "null in a patch", Base: listed, Patch: anyObject + "spec: {authorizedClients: null}"},
	{Name: "blank in a patch", Base: listed, Patch: anyObject + "spec:\n  authorizedClients:\n  # - name: alice\n"},
}

const anyObject = "apiVersion: v1\nkind: Any\nmetadata: {name: any}\n"

// Layers returns random kustomizations over a pinned private service, which lies beside public ones of similar
// names. The last is the folder "top". A seed gives the same layers for every loss.
func Layers(seed uint64, loss Loss) []rendertest.File {
	random := rand.New(rand.NewPCG(seed, 0))
	pinOnKey := random.IntN(2) == 0
	ownPin, keysPin := Pin, ""
	if pinOnKey {
		ownPin, keysPin = "", Pin
	}
	objects := []string{
		labelled("wiki", "private", ownPin, "  privateKeySecret: {name: key}\n"+loss.Base),
		SealedSecret("key", keysPin, "encryptedData: {privateKeyFile: AgA=}"),
		labelled("decoy", "decoy", "", ""), labelled("internal-wiki", "public", "", ""),
		labelled("wiki-old", "public", "", ""), labelled("w", "public", "", ""),
	}
	random.Shuffle(len(objects), func(i, j int) { objects[i], objects[j] = objects[j], objects[i] })

	layers := make([]string, 1+random.IntN(4))
	for depth := range layers {
		layers[depth] = disguise(random, depth, pinOnKey)
	}
	if loss.Patch != "" {
		layers = slices.Insert(layers, random.IntN(len(layers)+1), patchOf("private", loss.Patch))
	}
	files := map[string]string{"0/onions.yaml": Stream(objects...), "0/kustomization.yaml": "resources: [onions.yaml]"}
	for depth, layer := range layers {
		files[fmt.Sprintf("%d/kustomization.yaml", depth+1)] = fmt.Sprintf("resources: [../%d]\n%s", depth, layer)
	}
	files["top/kustomization.yaml"] = fmt.Sprintf("resources: [../%d]\n", len(layers))

	var all []rendertest.File
	for _, path := range slices.Sorted(maps.Keys(files)) {
		all = append(all, rendertest.File{Path: path, Text: files[path]})
	}
	return all
}

// labelled returns a service with the label role, by which patches find it under any name.
func labelled(name, role, pin, spec string) string {
	service := Site(strings.TrimSuffix("note: "+role+", "+pin, ", "), OneRule)
	return strings.Replace(service, "name: site", "name: "+name+", labels: {role: "+role+"}", 1) + spec
}

func patchOf(role, text string) string {
	return fmt.Sprintf("patches: [{target: {labelSelector: role=%s}, patch: %q}]\n", role, text)
}

// disguise returns a kustomization's fields that hide where the private service came from.
func disguise(random *rand.Rand, depth int, mayLoseAnnotations bool) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	name := fmt.Sprint(pick("docs-", "wiki-", "internal-"), depth)
	edits := []string{
		patchOf("private", anyObject+"spec: {serviceMonitor: true}"),
		patchOf("private", "- {op: replace, path: /metadata/name, value: "+name+"}"),
		patchOf("decoy", "- {op: add, path: /spec/serviceMonitor, value: true}"),
	}
	if mayLoseAnnotations {
		edits = append(edits,
			patchOf("private", "{apiVersion: v1, kind: Any, metadata: {name: any, annotations: null}}"),
			patchOf("private",
				"- {op: replace, path: /metadata, value: {name: "+name+", namespace: web, labels: {role: private}}}"),
			"replacements: [{source: {name: decoy, fieldPath: metadata.annotations}, targets: [{select: "+
				"{labelSelector: role=private}, fieldPaths: [metadata.annotations], options: {create: true}}]}]\n")
	}
	return pick("", "namePrefix: internal-\n", "namePrefix: x-\n", "nameSuffix: -old\n", "namespace: other\n") +
		pick(edits...)
}

// Transformer returns the field of a kustomization that runs a program as precast.
func Transformer(program string) string {
	return `transformers:
- |
  apiVersion: precast.dev/v1alpha1
  kind: Precast
  metadata: {name: precast, annotations: {config.kubernetes.io/function: "exec: {path: ` + program + `}"}}
`
}
