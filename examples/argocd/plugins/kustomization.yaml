# One plugin for each cluster. List this under `components` in the kustomization
# that installs Argo CD, in place of deploy/argocd/named-plugin.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
- name: precast-dev
  files: [dev/plugin.yaml, dev/precast.yaml, dev/cert.pem]
- name: precast-prod
  files: [prod/plugin.yaml, prod/precast.yaml, prod/cert.pem]
patches:
- path: sidecars.yaml
