# Publishes the shop at an onion address. Its key is in onion-key.yaml.
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata:
  name: shop
  namespace: shop
  annotations:
    precast.dev/private: "false"
spec:
  rules:
  - port:
      number: 80
    backend:
      service:
        name: shop
        port:
          name: http
