apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: apps
  namespace: flux-system
spec:
  interval: 10m
  sourceRef:
    kind: GitRepository
    name: flux-system
  path: ./rendered
  prune: true
  wait: true
  postBuild:
    substitute:
      cluster_name: prod
  # Without this, a SealedSecret that cannot be opened counts as healthy.
  healthCheckExprs:
  - apiVersion: bitnami.com/v1alpha1
    kind: SealedSecret
    current: status.conditions.exists(c, c.type == 'Synced' && c.status == 'True')
    failed: status.conditions.exists(c, c.type == 'Synced' && c.status == 'False')
