# yaml-language-server: $schema=https://raw.githubusercontent.com/precast-krm/precast/main/schemas/precast.dev/precast_v1alpha1.json
apiVersion: precast.dev/v1alpha1
kind: Precast
metadata:
  name: precast
  annotations: {config.kubernetes.io/local-config: "true"}
spec:
  extends: ../../precast.yaml
  variables: {env: "prod"}
  ssm: {lockFile: precast.lock}
  sealing: {certificateFile: cert.pem}
