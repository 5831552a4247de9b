# CRDs with the operators' names and versions, which store anything. This
# OnionService CRD stores v1alpha1, as tor-controller's first releases did.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: onionservices.tor.k8s.torproject.org
spec:
  group: tor.k8s.torproject.org
  names: {kind: OnionService, plural: onionservices, shortNames: [onion, os]}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: &anything
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    - name: v1alpha2
      served: true
      storage: false
      schema: *anything
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: externalservices.egress.monzo.com
spec:
  group: egress.monzo.com
  names: {kind: ExternalService, plural: externalservices}
  scope: Cluster
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
