apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: apps
  namespace: flux-system
spec:
  interval: 10m
  retryInterval: 30s
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./rendered/prod
  prune: true
  wait: true
  postBuild:
    substitute: {cluster_name: prod}
  # Without this, a SealedSecret that cannot be opened counts as healthy.
  healthCheckExprs:
  - apiVersion: bitnami.com/v1alpha1
    kind: SealedSecret
    current: status.conditions.exists(c, c.type == 'Synced' && c.status == 'True')
    failed: status.conditions.exists(c, c.type == 'Synced' && c.status == 'False')
  # Flux prunes only what bears a Kustomization's name. Leave the rolled copies to the one below.
  ignore:
  - target: {labelSelector: precast.dev/rolled}
    paths: [/metadata/labels/kustomize.toolkit.fluxcd.io~1name]
---
# Flux prunes before it checks health. This runs only once apps is healthy: it takes the new
# rolled copies over, and prunes the old ones, which the old pods needed until then.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: apps-rolled
  namespace: flux-system
spec:
  dependsOn: [{name: apps}]
  interval: 10m
  retryInterval: 30s
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./rendered/prod
  prune: true
  postBuild: # as above
    substitute: {cluster_name: prod}
  patches:
  - target: {labelSelector: "!precast.dev/rolled"}
    patch: "{$patch: delete, apiVersion: v1, kind: Any, metadata: {name: any}}"
