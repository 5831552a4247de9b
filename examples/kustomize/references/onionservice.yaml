nameReference:
- kind: Service
  version: v1
  fieldSpecs:
  - {group: tor.k8s.torproject.org, kind: OnionService, path: spec/rules/backend/service/name}
- kind: Secret
  version: v1
  fieldSpecs:
  - {group: tor.k8s.torproject.org, kind: OnionService, path: spec/privateKeySecret/name}
  - {group: tor.k8s.torproject.org, kind: OnionService, path: spec/authorizedClients/name}
