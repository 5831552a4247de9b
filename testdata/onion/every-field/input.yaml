apiVersion: v1
kind: Service
metadata: {name: web, namespace: web}
spec:
  ports:
  - {name: http, port: 8080}
  - {name: https, port: 8443}
---
apiVersion: v1
kind: Service
metadata: {name: git, namespace: forge}
spec:
  ports:
  - {name: ssh, port: 2222}
---
apiVersion: bitnami.com/v1alpha1
kind: SealedSecret
metadata:
  name: identity
  namespace: web
  annotations:
    precast.dev/onion-address: 25njqamcweflpvkl73j4szahhihoc4xt3ktcgjnpaingr5yhkenl5sid.onion
spec:
  encryptedData: {tor.key: AgA=}
---
apiVersion: v1
kind: Secret
metadata: {name: alice, namespace: web}
stringData:
  publicKey: 375VDH53TAHFA64MGYUSZIJI2A32Q3J4PMDL4O2723N6FZRTXJSA
---
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata:
  name: site
  namespace: web
  labels:
    team: press
  annotations:
    precast.dev/private: "true"
spec:
  version: 3
  rules:
  - port: {number: 80}
    backend: {service: {name: web, port: {name: http}}}
  - port: {number: 443, name: https}
    backend: {service: {name: web, port: {number: 8443}}}
  - port: {number: 22}
    backend: {service: {name: git, namespace: forge, port: {name: ssh}}}
  privateKeySecret: {name: identity, key: tor.key}
  authorizedClients:
  - name: alice
  - {name: bob, key: laptop}
  masterOnionAddress: duqzvv55m66vmvu2ds2hg6z3ypqnrauylklelr6uudftam5rnmus3mad.onion
  serviceMonitor: true
  extraConfig: |
    # Kept as it is.
    HiddenServiceMaxStreams 40
    MetricsPortPolicy accept 10.0.0.0/8
