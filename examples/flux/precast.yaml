# precast render apps --output rendered --parameters parameters.yaml
apiVersion: precast.dev/v1alpha1
kind: Precast
metadata:
  name: precast
spec:
  strict: true
  egress:
    namespace: gateways
  ssm:
    region: eu-west-1
    lockFile: precast.lock
  sealing:
    certificateFile: cert.pem # a demo: replace it with your cluster's
    seed: /precast/seal-seed
