apiVersion: v1
kind: Secret
metadata:
  name: smtp
  namespace: shop
  annotations:
    aws-ssm/aws-param-name: /shop/smtp
    aws-ssm/aws-param-type: StringList
    aws-iam/role-arn: arn:aws:iam::123456789012:role/shop
---
apiVersion: v1
kind: Secret
metadata:
  name: db
  namespace: shop
  annotations:
    alpha.ssm.cmattoon.com/aws-param-name: /shop/db
    alpha.ssm.cmattoon.com/aws-param-type: Directory
type: Opaque
