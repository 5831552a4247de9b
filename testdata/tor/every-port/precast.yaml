apiVersion: precast.dev/v1alpha1
kind: Precast
spec:
  onion: {kinds: [Tor]}
