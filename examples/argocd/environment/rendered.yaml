# Deploys the folder that `precast render --all` writes. Argo CD needs no plugin and no AWS access.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: prod
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform.git
    path: rendered/prod
    directory: {recurse: true}
  destination:
    server: https://kubernetes.default.svc
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    # With refresh, a failed sync is tried again at the newest commit, such as a revert.
    retry: {limit: 10, refresh: true, backoff: {maxDuration: 1m}}
