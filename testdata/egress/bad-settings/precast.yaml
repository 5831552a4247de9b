apiVersion: precast.dev/v1alpha1
kind: Precast
metadata:
  name: precast
spec:
  egress:
    namespace: Egress
    image: envoyproxy/envoy:v1.25.9
    tolerations:
    - {value: egress, effect: Never}
    nodeSelector:
      node pool: edge
    topologySpread:
      zone: {maxSkew: 0}
