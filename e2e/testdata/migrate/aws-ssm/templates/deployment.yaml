apiVersion: apps/v1
kind: Deployment
metadata:
  name: aws-ssm
  namespace: kube-system
spec:
  selector:
    matchLabels: {app: aws-ssm, role: operator}
  template:
    metadata:
      labels: {app: aws-ssm, role: operator}
    spec:
      containers:
        - {name: manager, image: stand-in}
