# Deploys a whole environment, in all its namespaces, through the plugin. The sidecar has the precast.yaml beside this.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: prod
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform.git
    path: envs/prod
    plugin: {name: precast-v1}
  destination:
    server: https://kubernetes.default.svc
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    # With refresh, a failed sync is tried again at the newest commit, such as a revert.
    retry: {limit: 10, refresh: true, backoff: {maxDuration: 1m}}
