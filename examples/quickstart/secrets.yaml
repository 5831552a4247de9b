# A reference in each entry, whole or inside a longer string.
apiVersion: v1
kind: Secret
metadata:
  name: database
  namespace: shop
stringData:
  DB_ADDRESS: ref+awsssm://shop/db/host+:5432
  DB_PASSWORD: ref+awsssm://shop/db/password
---
# aws-ssm's annotations: one entry for each parameter under a path.
apiVersion: v1
kind: Secret
metadata:
  name: payments
  namespace: shop
  annotations:
    aws-ssm/aws-param-name: /shop/payments
    aws-ssm/aws-param-type: Directory
