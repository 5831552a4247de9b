# Not an object for the cluster: the sidecar reads it as a file.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: precast
spec:
  # It has no discovery, so an app must name this plugin, as precast-v1.
  version: v1
  generate:
    command: [precast, render, .]
