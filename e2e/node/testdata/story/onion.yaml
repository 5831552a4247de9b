apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata:
  name: site
  namespace: STORY-site
  annotations:
    precast.dev/onion-address: ADDRESS
    precast.dev/private: "false"
spec:
  rules:
  - port: {number: 80}
    backend: {service: {name: shop, namespace: STORY-shop, port: {name: http}}}
