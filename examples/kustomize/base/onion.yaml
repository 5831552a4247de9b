apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata:
  name: wiki
  annotations:
    # The key is already in the cluster. tor serves under no other address.
    precast.dev/onion-address: f7skxoesid6ndhjfn5tug7qcwe7a4w5xpl2f4k7nfiyeptjnzxb6deid.onion
    # A patch that loses the clients is then an error, not a public service.
    precast.dev/private: "true"
spec:
  rules:
  - port:
      number: 80
    backend:
      service:
        name: wiki
        port:
          name: http
  authorizedClients:
  - name: editor
