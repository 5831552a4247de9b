apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- namespaces.yaml
- news/app.yaml
- news/egress.yaml
- news/onion.yaml
- news/secret.yaml
