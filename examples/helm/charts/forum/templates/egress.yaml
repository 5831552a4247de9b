apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata:
  name: {{ .Release.Name }}-mail
spec:
  dnsName: {{ .Values.mailHost }}
  ports:
  - port: 587
