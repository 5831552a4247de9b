apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata:
  name: api.example.com
spec:
  dnsName: https://api.example.com/v1
  ports: []
---
apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata:
  name: partner-settlement-reporting-gateway-europe-west-primary
spec:
  ports:
  - port: 443
  - port: 443
    protocol: TCP
  - port: 3868
    protocol: SCTP
  ipOverride: [192.0.2.0/24]
  minReplicas: 15
  envoyLogLevel: verbose
---
apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata:
  name: wildcard
spec:
  dnsName: "*.example.com"
  ports:
  - port: "443"
  maxReplicas: 2
  resources:
    requests: {cpu: 2, memroy: 1Gi}
    limits: {cpu: 500m}
---
apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata:
  name: with-port
spec:
  dnsName: db.example.com:5432
  port: 5432
---
apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata:
  name: billing
spec:
  dnsName: billing.example.com
  hijackDns: true
  ports:
  - port: 443
---
apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata:
  name: billing-sftp
spec:
  dnsName: Billing.example.com.
  hijackDns: true
  ports:
  - port: 22
