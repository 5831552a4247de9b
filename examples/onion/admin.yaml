# Only the listed clients can connect. The key is in admin-key.yaml.
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata:
  name: admin
  annotations:
    precast.dev/private: "true"
spec:
  authorizedClients:
  - name: alice
  rules:
  - port:
      number: 80
    backend:
      service:
        name: blog
        port:
          name: admin
