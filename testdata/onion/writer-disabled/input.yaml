apiVersion: v1
kind: Service
metadata: {name: web, namespace: web}
spec:
  ports:
  - {name: http, port: 8080}
  - {name: https, port: 8443}
---
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata:
  name: site
  namespace: web
  annotations:
    precast.dev/onion-address: 25njqamcweflpvkl73j4szahhihoc4xt3ktcgjnpaingr5yhkenl5sid.onion
    precast.dev/private: "false"
spec:
  rules:
  - port: {number: 80}
    backend: {service: {name: web, port: {number: 8080}}}
