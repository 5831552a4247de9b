apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata:
  name: thumbs
spec:
  dnsName: 192.0.2.9
  ports:
  - port: 443
  resources:
    requests: {memory: 64Mi}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: resize
  namespace: default
spec:
  schedule: "@hourly"
  jobTemplate:
    spec:
      template:
        metadata:
          labels:
            egress.monzo.com/allowed-gateway: thumbs
        spec:
          restartPolicy: Never
          containers:
          - name: resize
            image: registry.example/resize:1.0.0
