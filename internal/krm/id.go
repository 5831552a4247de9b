package krm

import "k8s.io/apimachinery/pkg/runtime/schema"

// ID is an object's identity. As in a cluster, the API version is no part of it.
type ID struct {
	schema.GroupKind
	Namespace, Name string
}

// String returns the ID as messages show it: "Service web/nginx".
func (id ID) String() string {
	switch {
	case id.Name == "":
		return id.Kind
	case id.Namespace == "":
		return id.Kind + " " + id.Name
	}
	return id.Kind + " " + id.Namespace + "/" + id.Name
}
