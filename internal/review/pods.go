package review

import (
	"cmp"
	"slices"

	"github.com/precast-krm/precast/internal/inventory"
	"github.com/precast-krm/precast/internal/yamltree"
)

// container is what matters here of a container in a pod or a pod template.
type container struct {
	name, image string
	secrets     []string
}

// findContainers looks at any depth, since a custom workload may keep its template anywhere.
func findContainers(n *yamltree.Node) []container {
	var found []container
	for _, spec := range slices.Concat(items(n, "initContainers"), items(n, "containers")) {
		name, image := yamltree.Text(spec, "name"), yamltree.Text(spec, "image")
		found = append(found, container{name, image, secretsOf(spec, items(n, "volumes"))})
	}
	for _, child := range n.Content {
		if len(child.Content) > 0 {
			found = append(found, findContainers(child)...)
		}
	}
	return found
}

func secretsOf(spec *yamltree.Node, volumes []*yamltree.Node) []string {
	names := slices.Concat(
		texts(items(spec, "env"), "valueFrom", "secretKeyRef", "name"),
		texts(items(spec, "envFrom"), "secretRef", "name"))
	mounted := texts(items(spec, "volumeMounts"), "name")
	for _, volume := range volumes {
		if slices.Contains(mounted, yamltree.Text(volume, "name")) {
			names = append(names, yamltree.Text(volume, "secret", "secretName"))
			names = append(names, texts(items(volume, "projected", "sources"), "secret", "name")...)
		}
	}
	return names
}

func items(n *yamltree.Node, keys ...string) []*yamltree.Node {
	if list := yamltree.Get(n, keys...); yamltree.IsList(list) {
		return list.Content
	}
	return nil
}

func texts(nodes []*yamltree.Node, keys ...string) []string {
	all := make([]string, len(nodes))
	for i, n := range nodes {
		all[i] = yamltree.Text(n, keys...)
	}
	return all
}

// checkPods finds new code beside a key or in the path of outbound traffic, and new readers of a guarded Secret.
func (c *comparison) checkPods(e edit) []Alert {
	if c.after.families[e.Object].Parent != nil {
		return nil // its template is checked in its children
	}
	a := alerts{object: e.Object}
	parent, isChild := c.after.parentOf[e.Object]
	for _, current := range e.after.containers {
		var old container
		if i := slices.IndexFunc(e.before.containers, func(c container) bool { return c.name == current.name }); i >= 0 {
			old = e.before.containers[i]
		}
		// An app's own image changes with every release, so only children are watched.
		if isChild && e.Action == Changed && old.image != current.image {
			a.add(Image, "its container %s now runs %s", current.name, current.image)
		}
		had := expectedSecrets(c.after.families[parent].Facts.Onion, e.Action)
		for _, name := range old.secrets {
			had = append(had, cmp.Or(c.before.guarded[secretName{e.Object.Namespace, name}], name))
		}
		for _, name := range added(had, c.after.guardedAmong(e.Object.Namespace, current.secrets)) {
			a.add(SecretUse, "its container %s newly gets the values of %s", current.name, name)
		}
	}
	return a.list
}

// expectedSecrets returns those that the alerts about the service itself already name.
func expectedSecrets(onion *inventory.Onion, action Action) []string {
	if onion == nil {
		return nil
	}
	var names []string
	for _, client := range onion.Clients {
		names = append(names, client.Secret)
	}
	if action == Added {
		names = append(names, onion.Key.Secret)
	}
	return names
}

func (v *view) guardedAmong(namespace string, secrets []string) []string {
	var names []string
	for _, secret := range secrets {
		if name, guarded := v.guarded[secretName{namespace, secret}]; guarded {
			names = append(names, name)
		}
	}
	return names
}
