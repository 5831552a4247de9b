# The app's own settings. The certificate, the seed and the limits are the sidecar's.
apiVersion: precast.dev/v1alpha1
kind: Precast
metadata:
  name: precast
spec:
  egress:
    podDisruptionBudgets: true
