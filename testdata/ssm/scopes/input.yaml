apiVersion: v1
kind: Secret
metadata:
  name: in-one-namespace
  namespace: shop
  annotations:
    sealedsecrets.bitnami.com/namespace-wide: "true"
stringData:
  password: ref+awsssm://shop/db/password
---
apiVersion: v1
kind: Secret
metadata:
  name: anywhere
  annotations:
    sealedsecrets.bitnami.com/cluster-wide: "true"
stringData:
  password: ref+awsssm://shop/db/password
