apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  selector:
    matchLabels:
      app: shop
  template:
    metadata:
      labels:
        app: shop
        egress.monzo.com/allowed-mail: "true"
    spec:
      containers:
      - name: shop
        image: nginxinc/nginx-unprivileged:1.29
        envFrom:
        - secretRef:
            name: database
---
apiVersion: v1
kind: Service
metadata:
  name: shop
spec:
  selector:
    app: shop
  ports:
  - name: http
    port: 80
    targetPort: 8080
