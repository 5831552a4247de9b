# Adds precast to argocd-repo-server, for the apps that name it and no others. List it
# under `components` in the kustomization that installs Argo CD, and generate the
# ConfigMap precast-settings there, with the cluster's precast.yaml and certificate.
# No app reads a value until that file sets limits.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
  - name: precast-plugin
    files: [plugin.yaml]
patches:
  - path: sidecar.yaml
