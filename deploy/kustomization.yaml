# kubectl apply --server-side -k deploy
#
# The objects lie in three namespaces, so an overlay must not set `namespace`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - admission
  - crds
  - rbac
  - status
labels:
  - pairs:
      app.kubernetes.io/part-of: precast
