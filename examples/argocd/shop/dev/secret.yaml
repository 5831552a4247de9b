apiVersion: v1
kind: Secret
metadata:
  name: database
stringData:
  DB_PASSWORD: ref+awsssm://dev/shop/db/password
