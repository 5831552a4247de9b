apiVersion: v1
kind: Secret
metadata:
  name: shop
stringData:
  DATABASE_URL: postgres://shop:ref+awsssm://{env}/{namespace}/db/password+@ref+awsssm://{env}/config/db-host+/shop
  SENTRY_DSN: ref+awsssm://{env}/{namespace}/sentry/dsn?optional=true # only prod has one
---
apiVersion: v1
kind: Secret
metadata:
  name: registry
type: kubernetes.io/dockerconfigjson
stringData:
  .dockerconfigjson: |
    {"auths": {"registry.example.com": {"username": "shop", "password": "ref+awsssm://shared/registry/token"}}}
