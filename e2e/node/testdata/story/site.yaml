apiVersion: v1
kind: Namespace
metadata: {name: STORY-site}
---
apiVersion: v1
kind: Secret
metadata: {name: api, namespace: STORY-site}
stringData:
  TOKEN: ref+awsssm://{env}/{namespace}/token
