apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata:
  name: site
  namespace: web
  annotations:
    precast.dev/private: "true"
    precast.dev/onion-address: f7skxoesid6ndhjfn5tug7qcwe7a4w5xpl2f4k7nfiyeptjnzxb6deid.onion
spec:
  version: 3
  authorizedClients: [{name: alice}]
  rules:
  - {port: {name: http, number: 80}, backend: {service: {name: shop, port: {number: 8080}}}}
---
apiVersion: v1
kind: Secret
metadata: {name: alice, namespace: web}
stringData: {publicKey: K3A7CMG7HS4XSFNNVA2IDCXHRQMAQIRYYY5IIF2LSJGTTQLV5RKA}
---
apiVersion: bitnami.com/v1alpha1
kind: SealedSecret
metadata: {name: bob, namespace: web}
spec: {encryptedData: {publicKey: AgBob, note: AgNote}}
---
apiVersion: v1
kind: Service
metadata: {name: shop, namespace: web}
spec: {ports: [{name: http, port: 8080}, {name: admin, port: 9000}]}
---
apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata: {name: pay}
spec: {dnsName: pay.example.com, ports: [{port: 443}]}
---
apiVersion: v1
kind: Secret
metadata: {name: db, namespace: web}
stringData: {password: "ref+awsssm://web/db"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop, namespace: web}
spec:
  replicas: 2
  template:
    metadata: {labels: {app: shop}}
    spec:
      volumes: [{name: all, projected: {sources: [{secret: {name: db}}]}}]
      containers:
      - {name: shop, image: "shop:1", envFrom: [{secretRef: {name: db}}]}
      - {name: logs, image: "logs:1"}
