apiVersion: apps/v1
kind: Deployment
metadata:
  name: checkout
  namespace: shop
spec:
  selector:
    matchLabels:
      app: checkout
  template:
    metadata:
      labels:
        app: checkout
        egress.monzo.com/allowed-payments: "true"
    spec:
      containers:
      - name: checkout
        image: registry.example/shop/checkout:1.0.0
        env:
        - name: PAYMENTS_URL
          value: https://api.payments.example
