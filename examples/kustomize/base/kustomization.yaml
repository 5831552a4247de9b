apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- app.yaml
- egress.yaml
- onion.yaml
- secret.yaml
secretGenerator:
- name: editor # gets a hash suffix, which the tor pod follows
  literals:
  - publicKey=TBTY3YXUKW6OV3Q5MQMMC5LH2O66PEWLPQEQJVW3OTZIYUH4OESA
