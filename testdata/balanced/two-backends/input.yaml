apiVersion: v1
kind: Service
metadata:
  name: web
  namespace: shop
spec:
  ports:
  - {name: http, port: 8080}
---
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionBalancedService
metadata:
  name: shop
  namespace: shop
  labels: {team: sales}
  annotations:
    precast.dev/onion-address: 3j4vrtg3ile2cwhbqshv2twuwbnofskg3pbnplz2lh7a2qfzhelvxuad.onion
    precast.dev/backend-addresses: >-
      h7y66exzi7jwzlbvbyh7l2aypsthgbzbx7ep66sbqyeqfhedwy7cipid.onion,
      2zytg4ahg5zihg3ibvjkpbvikh3w36l3nky2cs4gobfqxinbh2wpnuqd.onion
spec:
  backends: 2
  template:
    spec:
      rules:
      - port: {number: 80}
        backend: {service: {name: web, port: {name: http}}}
      template:
        spec:
          nodeSelector: {pool: edge}
