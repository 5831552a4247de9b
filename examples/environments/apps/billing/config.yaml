apiVersion: v1
kind: ConfigMap
metadata:
  name: billing
data:
  DB_HOST: ref+awsssm://{env}/config/db-host
---
# One JSON parameter becomes the entries API_KEY and ACCOUNT.
apiVersion: v1
kind: Secret
metadata:
  name: payments
  annotations:
    precast.dev/entries-from: ref+awsssm://{env}/{namespace}/payments
    precast.dev/directory-keys: env
