# The shop's calls to its payment provider go through a gateway.
apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata:
  name: payments
spec:
  dnsName: api.payments.example.com
  hijackDns: true
  ports:
  - port: 443
