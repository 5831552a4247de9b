# Each gateway's own policy, which precast renders, lets its clients in.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: default-deny
  namespace: egress-operator-system
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gateways-out
  namespace: egress-operator-system
spec:
  podSelector:
    matchLabels:
      app: egress-gateway
  policyTypes: [Egress]
  egress:
  # The internet. Add the private ranges that your outside hosts lie in.
  - to:
    - ipBlock:
        cidr: 0.0.0.0/0
        except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
  # The node's resolver, wherever it is: gateways do not use cluster DNS.
  - ports:
    - {port: 53, protocol: UDP}
    - {port: 53, protocol: TCP}
