apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: shop
resources:
  - deployment.yaml
secretGenerator:
  # The name's hash covers the reference, so raising the version renames the
  # Secret, and that rolls the Deployment.
  - name: db
    literals:
      - password=ref+awsssm://shop/db/password?version=1
