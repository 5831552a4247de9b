apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata:
  name: warehouse
  namespace: stamped-by-kustomize
  labels:
    team: data
    app: warehouse
  annotations:
    example.com/ticket: DATA-7
spec:
  dnsName: db.warehouse.example.com
  ports:
  - port: 5432
    protocol: TCP
  hijackDns: true
  minReplicas: 2
  maxReplicas: 6
  targetCPUUtilizationPercentage: 70
  resources:
    requests: {cpu: "0.5", memory: 256Mi}
    limits: {memory: 512Mi}
  serviceTopologyMode: Disabled
  envoyClusterMaxConnections: 300
  envoyLogLevel: "off"
  envoyDnsRefreshRateS: 90
  envoyRespectDnsTTL: true
  envoyJsonAdminAccessLogs: true
  envoyJsonClusterAccessLogs: true
