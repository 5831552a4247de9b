# As in the real chart, the CRDs are templates, and so part of the release.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: onionservices.tor.k8s.torproject.org
spec:
  group: tor.k8s.torproject.org
  names: {kind: OnionService, plural: onionservices}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: false
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    - name: v1alpha2
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                serviceMonitor: {type: boolean, default: false}
                version: {type: integer, default: 3}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: onionbalancedservices.tor.k8s.torproject.org
spec:
  group: tor.k8s.torproject.org
  names: {kind: OnionBalancedService, plural: onionbalancedservices}
  scope: Namespaced
  versions:
    - name: v1alpha2
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                serviceMonitor: {type: boolean, default: false}
                version: {type: integer, default: 3}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: tors.tor.k8s.torproject.org
spec:
  group: tor.k8s.torproject.org
  names: {kind: Tor, plural: tors}
  scope: Namespaced
  versions:
    - name: v1alpha2
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                serviceMonitor: {type: boolean, default: false}
                replicas: {type: integer, default: 1}
                control:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    port: {type: integer, default: 0}
                    address: {type: array, items: {type: string}, default: [0.0.0.0, "::"]}
                    policy: {type: array, items: {type: string}, default: [accept 0.0.0.0/0, "accept ::/0"]}
