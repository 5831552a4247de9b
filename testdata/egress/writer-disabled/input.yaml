apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata:
  name: billing
spec:
  dnsName: billing.example.com
  hijackDns: true
  ports:
  - port: 443
