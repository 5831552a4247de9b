apiVersion: precast.dev/v1alpha1
kind: Precast
metadata:
  name: precast
spec:
  egress:
    topologySpread:
      zone: {}
    podDisruptionBudgets: true
