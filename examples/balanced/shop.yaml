# Serves the store at one address through two tors. The three keys are in shop-keys.yaml.
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionBalancedService
metadata: {name: shop, namespace: web}
spec:
  backends: 2
  template:
    spec:
      rules:
      - port: {number: 80}
        backend: {service: {name: store, port: {number: 8080}}}
---
apiVersion: v1
kind: Service
metadata: {name: store, namespace: web}
spec:
  selector: {app: store}
  ports: [{port: 8080}]
