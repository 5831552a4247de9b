# No discovery: an app must name its cluster's plugin, as precast-dev-v1.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: precast-dev
spec:
  version: v1
  generate:
    command: [precast, render, .]
