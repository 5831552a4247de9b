apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata:
  name: ledger
spec:
  dnsName: ledger.example.com
  ports:
  - port: 443
  - port: 514
    protocol: UDP
  ipOverride:
  - 192.0.2.10
  - 2001:DB8:0::7
  envoyClusterMaxConnections: 4096
