apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: billing
resources: [app.yaml, config.yaml]
