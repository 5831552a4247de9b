apiVersion: v1
kind: Secret
metadata:
  name: database
  namespace: blog
stringData:
  DB_PASSWORD: ref+awsssm://blog/db/password
