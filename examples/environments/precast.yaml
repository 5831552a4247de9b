# yaml-language-server: $schema=https://raw.githubusercontent.com/precast-krm/precast/main/schemas/precast.dev/precast_v1alpha1.json
apiVersion: precast.dev/v1alpha1
kind: Precast
spec:
  # What all environments share. To render one without AWS:
  #   precast render envs/prod --enable-helm --parameters parameters.yaml
  strict: true
  ssm:
    region: eu-west-1
    allow: ["/{env}/", "/shared/"] # no environment reads another's parameters
    plain: ["/{env}/config/"] # these are no secrets, and may go into a ConfigMap
  sealing:
    seed: /precast/{env}/seal-seed
    plainSecrets: refuse # no chart's Secret gets through in the clear
