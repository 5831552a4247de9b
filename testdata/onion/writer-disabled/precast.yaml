apiVersion: precast.dev/v1alpha1
kind: Precast
metadata: {name: precast}
spec:
  statusWriter: {enabled: false}
  onion: {image: registry.example.com/tor:0.4.9}
