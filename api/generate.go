package api

//go:generate go tool controller-gen object paths=./egress/... paths=./onion/v1alpha2
//go:generate go tool controller-gen crd:generateEmbeddedObjectMeta=true paths=./egress/... paths=./onion/... output:crd:dir=../deploy/crds
//go:generate mv ../deploy/crds/tor.k8s.torproject.org_onionbalancedservices.yaml ../deploy/crds/tor.k8s.torproject.org_tors.yaml ../deploy/tor-kinds/crds
//go:generate go run ../internal/schemagen ../schemas ./egress/v1 ./onion/v1alpha2 ./settings/v1alpha1
