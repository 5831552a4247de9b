apiVersion: v1
kind: Secret
metadata:
  name: database
stringData:
  DB_PASSWORD: ref+awsssm://wiki/db/password
