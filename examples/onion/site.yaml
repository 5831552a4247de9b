# Anyone who knows the address can connect. The key is in site-key.yaml.
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata:
  name: site
  annotations:
    precast.dev/private: "false"
spec:
  rules:
  - port:
      number: 80
    backend:
      service:
        name: blog
        port:
          name: http
