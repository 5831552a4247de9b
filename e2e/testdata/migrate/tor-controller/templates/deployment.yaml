apiVersion: apps/v1
kind: Deployment
metadata:
  name: tor-controller
  namespace: tor-controller
spec:
  selector:
    matchLabels: {app: tor-controller, role: operator}
  template:
    metadata:
      labels: {app: tor-controller, role: operator}
    spec:
      containers:
        - {name: manager, image: stand-in}
