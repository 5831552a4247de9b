apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata:
  name: news
  namespace: news
  annotations:
    # The key is already in the cluster. tor serves under no other address.
    precast.dev/onion-address: f7skxoesid6ndhjfn5tug7qcwe7a4w5xpl2f4k7nfiyeptjnzxb6deid.onion
    precast.dev/private: "false"
spec:
  rules:
  - port:
      number: 80
    backend:
      service:
        name: news
        port:
          name: http
