apiVersion: v1
kind: Namespace
metadata:
  name: news
---
apiVersion: v1
kind: Namespace
metadata:
  name: gateways
