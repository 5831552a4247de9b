apiVersion: v1
kind: Namespace
metadata:
  name: precast-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# Deleting this namespace deletes every gateway. It enforces no Pod Security
# level, because gateways that egress-operator made run as root.
apiVersion: v1
kind: Namespace
metadata:
  name: egress-operator-system
  labels:
    # As egress-operator has it, for NetworkPolicies to select.
    name: egress-operator-system
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
