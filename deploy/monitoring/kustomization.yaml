# Optional, for clusters that run the Prometheus operator.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: precast-system
resources:
  - podmonitor.yaml
  - alerts.yaml
