# No discovery: an app must name its cluster's plugin, as precast-prod-v1.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: precast-prod
spec:
  version: v1
  generate:
    command: [precast, render, .]
