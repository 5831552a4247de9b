apiVersion: v1
kind: Secret
metadata:
  name: malformed
stringData:
  password: ref+awsssm://shop/db/password?verison=1
  url: postgres://shop:ref+awsssm://shop/db/password@db/shop
---
apiVersion: v1
kind: Secret
metadata:
  name: missing
  namespace: shop
stringData:
  user: ref+awsssm://shop/db/username
  password: ref+awsssm://shop/db/password?version=3
---
apiVersion: v1
kind: Secret
metadata:
  name: colliding
  namespace: shop
  annotations:
    aws-ssm/aws-param-name: /shop
    aws-ssm/aws-param-type: Directory
---
apiVersion: v1
kind: Secret
metadata:
  name: origins
  namespace: shop
  annotations:
    aws-ssm/aws-param-name: /shop/origins
    aws-ssm/aws-param-type: StringList
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: stray
  namespace: shop
data:
  password: ref+awsssm://shop/db/password
---
apiVersion: bitnami.com/v1alpha1
kind: SealedSecret
metadata:
  name: prod-db
  namespace: shop
  annotations:
    precast.dev/owner: Secret/db
    precast.dev/sealed-for: shop/db
spec:
  encryptedData: {}
