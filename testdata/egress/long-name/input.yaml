apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata:
  name: partner-settlement-reporting-gateway-europe-west-second
spec:
  dnsName: Reports.Example.COM.
  ports:
  - port: 443
  - port: 11000
