apiVersion: precast.dev/v1alpha1
kind: Precast
spec:
  extends: ../../precast.yaml
  variables: {env: prod}
  ssm:
    lockFile: precast.lock
  sealing:
    certificateFile: cert.pem # a demo: replace it with your cluster's
