# Not an object for the cluster: the sidecar reads it as a file.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: precast
spec:
  # An app names this plugin as precast-v1.
  version: v1
  discover:
    find:
      command: [precast, discover]
  generate:
    command: [precast, render, .]
