nameReference:
- kind: Service
  version: v1
  fieldSpecs:
  - {kind: OnionService, path: spec/rules/backend/service/name}
- kind: Secret
  version: v1
  fieldSpecs:
  - {kind: OnionService, path: spec/privateKeySecret/name}
  - {kind: OnionService, path: spec/authorizedClients/name}
