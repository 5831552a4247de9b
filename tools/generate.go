// Package tools generates what is derived from api/. It is a module of its own, so that
// the generators raise no version for whoever imports the product.
package tools

//go:generate go tool controller-gen object paths=../api/egress/... paths=../api/onion/v1alpha2
//go:generate go tool controller-gen crd:generateEmbeddedObjectMeta=true paths=../api/egress/... paths=../api/onion/... output:crd:dir=../deploy/crds
//go:generate go run ./schemagen ../schemas ../api/egress/v1 ../api/onion/v1alpha2 ../api/settings/v1alpha1
