# As in the real chart, the CRDs are templates, and so part of the release.
# They drop what the real ones drop, such as a backend's namespace and a pod template's labels.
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
          properties:
            status: &any {type: object, x-kubernetes-preserve-unknown-fields: true}
            spec:
              type: object
              properties:
                serviceMonitor: {type: boolean, default: false}
                version: {type: integer, default: 3}
                extraConfig: {type: string}
                masterOnionAddress: {type: string}
                privateKeySecret: &secret {type: object, properties: {name: {type: string}, key: {type: string}}}
                authorizedClients: {type: array, items: *secret}
                template:
                  type: object
                  properties: {metadata: {type: object}, spec: *any, resources: *any}
                rules:
                  type: array
                  items:
                    type: object
                    properties:
                      port: &port {type: object, properties: {name: {type: string}, number: {type: integer}}}
                      backend:
                        type: object
                        properties:
                          resource: *any
                          service: {type: object, properties: {name: {type: string}, port: *port}}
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
          properties:
            status: &any {type: object, x-kubernetes-preserve-unknown-fields: true}
            spec:
              type: object
              properties:
                serviceMonitor: {type: boolean, default: false}
                version: {type: integer, default: 3}
                backends: {type: integer}
                balancerTemplate:
                  type: object
                  properties: {metadata: {type: object}, spec: *any, torResources: *any, balancerResources: *any}
                template:
                  type: object
                  properties:
                    spec:
                      type: object
                      properties:
                        serviceMonitor: {type: boolean, default: false}
                        version: {type: integer, default: 3}
                        extraConfig: {type: string}
                        masterOnionAddress: {type: string}
                        privateKeySecret: &secret {type: object, properties: {name: {type: string}, key: {type: string}}}
                        authorizedClients: {type: array, items: *secret}
                        template:
                          type: object
                          properties: {metadata: {type: object}, spec: *any, resources: *any}
                        rules:
                          type: array
                          items:
                            type: object
                            properties:
                              port: &port {type: object, properties: {name: {type: string}, number: {type: integer}}}
                              backend:
                                type: object
                                properties:
                                  resource: *any
                                  service: {type: object, properties: {name: {type: string}, port: *port}}
                privateKeySecret: *secret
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
          properties:
            status: &any {type: object, x-kubernetes-preserve-unknown-fields: true}
            spec:
              type: object
              properties:
                serviceMonitor: {type: boolean, default: false}
                replicas: {type: integer, default: 1}
                config: {type: string}
                configMapKeyRef: {type: array, items: *any}
                extraArgs: &texts {type: array, items: {type: string}}
                template:
                  type: object
                  properties: {metadata: {type: object}, spec: *any, resources: *any}
                metrics: &listener
                  type: object
                  properties: &listenerFields
                    enable: {type: boolean}
                    port: {type: integer, default: 0}
                    flags: *texts
                    address: {type: array, items: {type: string}, default: [0.0.0.0, "::"]}
                    policy: {type: array, items: {type: string}, default: [accept 0.0.0.0/0, "accept ::/0"]}
                server: *listener
                control:
                  type: object
                  properties: {<<: *listenerFields, secret: *texts, secretRef: {type: array, items: *any}}
                client:
                  type: object
                  properties:
                    socks: *listener
                    httptunnel: *listener
                    dns: *listener
                    trans: *listener
                    natd: *listener
                    transproxytype: {type: string}
