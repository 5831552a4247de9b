apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata:
  name: mail
spec:
  dnsName: smtp.example.com
  ports:
  - port: 587
