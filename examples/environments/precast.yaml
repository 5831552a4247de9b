# yaml-language-server: $schema=https://raw.githubusercontent.com/precast-krm/precast/main/schemas/precast.dev/precast_v1alpha1.json
apiVersion: precast.dev/v1alpha1
kind: Precast
metadata:
  name: precast
  annotations: {config.kubernetes.io/local-config: "true"}
spec:
  # What all environments share. To render them without AWS:
  #   precast render --all --parameters parameters.yaml
  environments: [envs/*]
  output: rendered/{env}
  kustomize: {enableHelm: true}
  strict: true
  ssm:
    region: eu-west-1
    allow: ["/{env}/", "/shared/"] # no environment reads another's parameters
    plain: ["/{env}/config/"] # these are no secrets, and may go into a ConfigMap
  sealing:
    seed: /precast/{env}/seal-seed
    plainSecrets: refuse # no chart's Secret gets through in the clear
