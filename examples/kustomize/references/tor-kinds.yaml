nameReference:
- kind: Service
  version: v1
  fieldSpecs:
  - {group: tor.k8s.torproject.org, kind: OnionBalancedService, path: spec/template/spec/rules/backend/service/name}
- kind: Secret
  version: v1
  fieldSpecs:
  - {group: tor.k8s.torproject.org, kind: OnionBalancedService, path: spec/privateKeySecret/name}
  - {group: tor.k8s.torproject.org, kind: OnionBalancedService, path: spec/backendKeySecrets/name}
  - {group: tor.k8s.torproject.org, kind: Tor, path: spec/control/secretRef/name}
- kind: ConfigMap
  version: v1
  fieldSpecs:
  - {group: tor.k8s.torproject.org, kind: Tor, path: spec/configMapKeyRef/name}
