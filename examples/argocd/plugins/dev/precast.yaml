apiVersion: precast.dev/v1alpha1
kind: Precast
metadata:
  name: dev
spec:
  ssm:
    region: eu-west-1
  sealing:
    certificateFile: cert.pem # a demo: replace it with the dev cluster's
    seed: /precast/dev/seal-seed
  limits:
    parameters: ["/dev/{namespace}/"]
