apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- namespaces.yaml
- gateways.yaml
- gateway-policies.yaml
- client-policies.yaml
- client.yaml
- metrics.yaml
