apiVersion: v1
kind: Service
metadata: {name: web, namespace: web}
spec:
  ports:
  - {name: http, port: 8080}
  - {name: https, port: 8443}
---
apiVersion: tor.k8s.torproject.org/v1alpha1
kind: OnionService
metadata: {name: legacy, namespace: web}
spec:
  version: 3
  selector: {app: web}
  ports:
  - {name: http, publicPort: 80, targetPort: 8080}
---
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata:
  name: no-rules
  namespace: web
  annotations:
    precast.dev/onion-address: 25njqamcweflpvkl73j4szahhihoc4xt3ktcgjnpaingr5yhkenl5sid.onion
spec:
  version: 2
  authorizedClients: []
  masterOnionAddress: 35njqamcweflpvkl73j4szahhihoc4xt3ktcgjnpaingr5yhkenl5sid.onion
---
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata:
  name: a-name-that-is-too-long-for-the-names-of-its-children
  namespace: web
  annotations:
    precast.dev/onion-address: 25njqamcweflpvkl73j4szahhihoc4xt3ktcgjnpaingr5yhkenl5sid.onion
spec:
  rules:
  - port: {number: 80}
    backend: {service: {name: web, port: {number: 8081}}}
  - port: {number: 80}
    backend: {resource: {kind: Bucket, name: files}}
  servicemonitor: true
  extraConfig: |
    HiddenServiceDir /tmp/second
    %include /etc/tor/more
  template:
    spec:
      containers:
      - name: tor
        command: [tor]
---
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata:
  name: bad-keys
  namespace: web
spec:
  rules:
  - port: {number: 80}
    backend: {service: {name: web, port: {number: 8080}}}
  authorizedClients:
  - name: alice
  - {name: alice, key: laptop}
---
apiVersion: v1
kind: Secret
metadata: {name: bad-keys-tor-secret, namespace: web}
stringData: {privateKeyFile: not a key}
---
apiVersion: v1
kind: Secret
metadata: {name: alice, namespace: web}
stringData: {publicKey: not a key}
---
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata:
  name: first
  namespace: web
  annotations:
    precast.dev/onion-address: 25njqamcweflpvkl73j4szahhihoc4xt3ktcgjnpaingr5yhkenl5sid.onion
spec:
  rules:
  - port: {number: 80}
    backend: {service: {name: web, port: {number: 8080}}}
---
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata:
  name: second
  namespace: web
  annotations:
    precast.dev/onion-address: 25njqamcweflpvkl73j4szahhihoc4xt3ktcgjnpaingr5yhkenl5sid.onion
spec:
  rules:
  - port: {number: 80}
    backend: {service: {name: web, port: {number: 8080}}}
