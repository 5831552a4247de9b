apiVersion: apps/v1
kind: Deployment
metadata:
  name: news
  namespace: news
spec:
  selector:
    matchLabels:
      app: news
  template:
    metadata:
      labels:
        app: news
        egress.monzo.com/allowed-mail: "true"
    spec:
      containers:
      - name: news
        image: nginxinc/nginx-unprivileged:1.29
        envFrom:
        - secretRef:
            name: database
        env:
        - name: CLUSTER
          value: ${cluster_name} # for Flux to fill in
---
apiVersion: v1
kind: Service
metadata:
  name: news
  namespace: news
spec:
  selector:
    app: news
  ports:
  - name: http
    port: 80
    targetPort: 8080
