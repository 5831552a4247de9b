apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata:
  name: site
  namespace: web
spec:
  rules:
  - port: {number: 80}
    backend: {service: {name: web, port: {number: 8080}}}
  template:
    metadata:
      labels: {app: mine}
