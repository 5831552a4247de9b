apiVersion: apps/v1
kind: Deployment
metadata:
  name: blog
  namespace: blog
spec:
  selector:
    matchLabels:
      app: blog
  template:
    metadata:
      labels:
        app: blog
        egress.monzo.com/allowed-mail: "true"
    spec:
      containers:
      - name: blog
        image: nginxinc/nginx-unprivileged:1.29
        envFrom:
        - secretRef:
            name: database
---
apiVersion: v1
kind: Service
metadata:
  name: blog
  namespace: blog
spec:
  selector:
    app: blog
  ports:
  - name: http
    port: 80
    targetPort: 8080
