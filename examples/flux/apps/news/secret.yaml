apiVersion: v1
kind: Secret
metadata:
  name: database
  namespace: news
stringData:
  DB_PASSWORD: ref+awsssm://news/db/password
