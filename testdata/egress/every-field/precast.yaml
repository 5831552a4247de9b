apiVersion: precast.dev/v1alpha1
kind: Precast
metadata:
  name: precast
spec:
  egress:
    namespace: gateways
    image: envoyproxy/envoy:distroless-v1.40.2
    tolerations:
    - {key: dedicated, value: egress, effect: NoSchedule}
    nodeSelector:
      example.com/pool: edge
    topologySpread:
      zone: {}
      hostname: {maxSkew: 2, topologyKey: example.com/host, whenUnsatisfiable: DoNotSchedule}
    serviceTopology: true
    podDisruptionBudgets: true
