apiVersion: precast.dev/v1alpha1
kind: Precast
spec:
  onion:
    balancerImage: registry.example.com/onionbalance:0.2.2
