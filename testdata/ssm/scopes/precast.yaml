apiVersion: precast.dev/v1alpha1
kind: Precast
metadata:
  name: precast
spec:
  ssm:
    parametersFile: ../parameters.yaml
  sealing:
    certificateFile: ../cert.pem
    seed: /precast/seal-seed
