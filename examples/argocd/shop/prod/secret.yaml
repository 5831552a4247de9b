apiVersion: v1
kind: Secret
metadata:
  name: database
stringData:
  DB_PASSWORD: ref+awsssm://prod/shop/db/password
