apiVersion: precast.dev/v1alpha1
kind: Precast
metadata:
  name: precast
  annotations:
    config.kubernetes.io/function: |
      exec:
        path: precast
spec:
  ssm:
    parametersFile: parameters.yaml # without this line, precast reads from AWS
  sealing:
    certificateFile: cert.pem # a demo: replace it with your cluster's
    seed: /precast/seal-seed
