# The sidecar's settings, for an Argo CD whose apps all belong to one team.
apiVersion: precast.dev/v1alpha1
kind: Precast
spec:
  ssm:
    region: eu-west-1
  sealing:
    certificateFile: cert.pem # save the cluster's beside this file
    seed: /precast/prod/seal-seed
  limits:
    parameters: ["/"]
    secrets: ["*"]
    anyNamespace: true
