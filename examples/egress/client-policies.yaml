# Every namespace of clients needs these two. Without the first, nothing is blocked.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: default-deny-egress
  namespace: shop
spec:
  podSelector: {}
  policyTypes: [Egress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: allow-dns-and-gateways
  namespace: shop
spec:
  podSelector: {}
  policyTypes: [Egress]
  egress:
  - to:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: kube-system
      podSelector:
        matchLabels:
          k8s-app: kube-dns
    ports:
    - {port: 53, protocol: UDP}
    - {port: 53, protocol: TCP}
  # Each gateway decides for itself which of these pods it admits.
  - to:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: egress-operator-system
      podSelector:
        matchLabels:
          app: egress-gateway
  # The namespace's own pods.
  - to:
    - podSelector: {}
