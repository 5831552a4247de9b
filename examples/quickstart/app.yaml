# The shop itself. precast passes these two through as they are.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
  namespace: shop
spec:
  selector:
    matchLabels:
      app: shop
  template:
    metadata:
      labels:
        app: shop
        egress.monzo.com/allowed-payments: "true" # may use the gateway
    spec:
      containers:
      - name: shop
        image: nginxinc/nginx-unprivileged:1.29
        ports:
        - name: http
          containerPort: 8080
        envFrom:
        - secretRef:
            name: database
        - secretRef:
            name: payments
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop: [ALL]
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
---
apiVersion: v1
kind: Service
metadata:
  name: shop
  namespace: shop
spec:
  selector:
    app: shop
  ports:
  - name: http
    port: 80
    targetPort: http
