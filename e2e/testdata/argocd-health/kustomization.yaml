apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: argocd
resources:
  - argocd-cm.yaml
components:
  - ../../../deploy/argocd/health
