apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata: {name: STORY}
spec: {dnsName: STORY.example.com, hijackDns: true, minReplicas: 1, ports: [{port: 80}]}
