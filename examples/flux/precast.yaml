# precast render --all --parameters parameters.yaml
apiVersion: precast.dev/v1alpha1
kind: Precast
spec:
  environments: [envs/*]
  output: rendered/{env}
  strict: true
  egress:
    namespace: gateways
  ssm:
    region: eu-west-1
  sealing:
    seed: /precast/seal-seed
