apiVersion: v1
kind: ServiceAccount
metadata: {name: aws-ssm, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: aws-ssm}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: aws-ssm}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: aws-ssm}
subjects: [{kind: ServiceAccount, name: aws-ssm, namespace: kube-system}]
---
apiVersion: v1
kind: Secret
metadata: {name: aws-ssm-credentials, namespace: kube-system}
data: {AWS_SECRET_KEY: bWFkZS11cC1hd3Mta2V5}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: aws-ssm, namespace: kube-system}
spec:
  replicas: 1
  selector:
    matchLabels: {app: aws-ssm, role: operator}
  template:
    metadata:
      labels: {app: aws-ssm, role: operator}
    spec:
      serviceAccountName: aws-ssm
      containers:
        - name: aws-ssm
          image: example.com/aws-ssm:v0.1.7
          envFrom: [{secretRef: {name: aws-ssm-credentials}}]
          env: [{name: AWS_REGION, value: eu-west-1}]
