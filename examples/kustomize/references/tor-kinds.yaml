nameReference:
- kind: Service
  version: v1
  fieldSpecs:
  - {kind: OnionBalancedService, path: spec/template/spec/rules/backend/service/name}
- kind: Secret
  version: v1
  fieldSpecs:
  - {kind: OnionBalancedService, path: spec/privateKeySecret/name}
  - {kind: OnionBalancedService, path: spec/backendKeySecrets/name}
  - {kind: Tor, path: spec/control/secretRef/name}
- kind: ConfigMap
  version: v1
  fieldSpecs:
  - {kind: Tor, path: spec/configMapKeyRef/name}
