# The CRDs are generated from api/ by `make generate`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - egress.monzo.com_externalservices.yaml
  - tor.k8s.torproject.org_onionbalancedservices.yaml
  - tor.k8s.torproject.org_onionservices.yaml
  - tor.k8s.torproject.org_tors.yaml
# Deleting a CRD deletes every object of its kind.
commonAnnotations:
  argocd.argoproj.io/sync-options: Prune=false,Delete=false
  kustomize.toolkit.fluxcd.io/prune: disabled
