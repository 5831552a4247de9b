# expected.yaml pins the ciphertext and the source hash, which users have stored.
# If either changes, mend the code rather than the file.
apiVersion: v1
kind: Secret
metadata:
  name: db
  namespace: shop
  labels:
    team: shop
  annotations:
    reloader.stakater.com/match: "true"
type: kubernetes.io/basic-auth
immutable: true
data:
  # ref+awsssm://shop/db#/user
  username: cmVmK2F3c3NzbTovL3Nob3AvZGIjL3VzZXI=
stringData:
  password: ref+awsssm://shop/db/password?version=1&region=eu-west-1
  url: postgres://shop:ref+awsssm://shop/db/password+@db/shop
  key: ref+awsssm://shop/payments?mode=singleparam&decode=base64#/api/key
---
# Not precast's.
apiVersion: v1
kind: Secret
metadata:
  name: plain
  namespace: shop
stringData:
  mode: test
