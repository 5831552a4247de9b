package api

//go:generate go tool controller-gen object paths=./egress/... paths=./onion/v1alpha2
//go:generate go tool controller-gen crd:generateEmbeddedObjectMeta=true paths=./egress/... paths=./onion/... output:crd:dir=../deploy/crds
