apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: web
resources:
- app.yaml
- site.yaml
- site-key.yaml
- admin.yaml
- admin-key.yaml
- alice.yaml
