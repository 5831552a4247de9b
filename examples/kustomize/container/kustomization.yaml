# kustomize build --enable-alpha-plugins --network examples/kustomize/container
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../prod
components:
- ../references
transformers:
- precast.yaml
