apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata:
  name: {{ .Release.Name }}
  annotations:
    precast.dev/onion-address: {{ .Values.onionAddress }}
    precast.dev/private: "false"
spec:
  rules:
  - port:
      number: 80
    backend:
      service:
        name: {{ .Release.Name }}
        port:
          name: http
