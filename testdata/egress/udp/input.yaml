apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata:
  name: resolver
spec:
  dnsName: dns.example.net
  ports:
  - port: 53
  - port: 53
    protocol: UDP
