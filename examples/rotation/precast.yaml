apiVersion: precast.dev/v1alpha1
kind: Precast
metadata:
  name: precast
spec:
  ssm:
    parametersFile: parameters.yaml # remove this to read from AWS
  sealing:
    certificateFile: cert.pem # a demo, whose private key nobody has
    seed: /precast/seal-seed
