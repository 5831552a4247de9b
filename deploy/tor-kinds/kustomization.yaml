# kubectl apply --server-side -k deploy/tor-kinds
#
# For clusters where precast, not tor-controller, expands OnionBalancedService
# and Tor. These CRDs replace tor-controller's. The status writer notices them
# within seconds.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - crds
  - rbac.yaml
labels:
  - pairs:
      app.kubernetes.io/part-of: precast
