# yaml-language-server: $schema=https://raw.githubusercontent.com/precast-krm/precast/main/schemas/precast.dev/precast_v1alpha1.json
apiVersion: precast.dev/v1alpha1
kind: Precast
spec:
  extends: ../../precast.yaml
  variables: {env: "staging"}
  sealing: {certificateFile: cert.pem}
