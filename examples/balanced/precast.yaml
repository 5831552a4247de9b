apiVersion: precast.dev/v1alpha1
kind: Precast
metadata:
  name: precast
spec:
  onion:
    balancerImage: registry.example.com/onionbalance:0.2.2 # build it from release/onionbalance
  sealing:
    certificateFile: cert.pem # a demo: replace it with your cluster's, and make new keys
