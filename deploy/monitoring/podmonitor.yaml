apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: precast-status
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: precast-status
  podMetricsEndpoints:
    - port: metrics
