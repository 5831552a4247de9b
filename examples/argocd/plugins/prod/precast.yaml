apiVersion: precast.dev/v1alpha1
kind: Precast
metadata:
  name: prod
spec:
  ssm:
    region: eu-west-1
  sealing:
    certificateFile: cert.pem # a demo: replace it with the prod cluster's
    seed: /precast/prod/seal-seed
  limits:
    parameters: ["/prod/{namespace}/"]
