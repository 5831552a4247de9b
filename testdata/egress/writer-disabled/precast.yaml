apiVersion: precast.dev/v1alpha1
kind: Precast
metadata:
  name: precast
spec:
  statusWriter:
    enabled: false
