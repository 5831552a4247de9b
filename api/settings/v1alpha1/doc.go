// Package v1alpha1 holds the Precast type: the contents of precast.yaml, and
// the config of precast's KRM functions. It is never sent to a cluster.
//
// +groupName=precast.dev
package v1alpha1

import "k8s.io/apimachinery/pkg/runtime/schema"

// GroupVersion is the API group and version of this package's types.
var GroupVersion = schema.GroupVersion{Group: "precast.dev", Version: "v1alpha1"}

// Kind is the kind of a [Precast].
const Kind = "Precast"
