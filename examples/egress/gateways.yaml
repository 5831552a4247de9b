apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata:
  name: payments
spec:
  dnsName: api.payments.example
  hijackDns: true
  ports:
  - port: 443
---
apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata:
  name: syslog
spec:
  dnsName: logs.example.net
  ports:
  - port: 514
    protocol: UDP
  minReplicas: 2
  maxReplicas: 4
