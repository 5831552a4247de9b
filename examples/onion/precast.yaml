apiVersion: precast.dev/v1alpha1
kind: Precast
metadata:
  name: precast
spec:
  sealing:
    certificateFile: cert.pem # a demo: replace it with your cluster's, then run keygen again
