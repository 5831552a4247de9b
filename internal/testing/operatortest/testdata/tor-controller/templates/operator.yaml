apiVersion: v1
kind: ServiceAccount
metadata: {name: tor-controller, namespace: tor-controller}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: tor-controller-manager-role}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: tor-controller-manager-rolebinding}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tor-controller-manager-role}
subjects: [{kind: ServiceAccount, name: tor-controller, namespace: tor-controller}]
---
apiVersion: v1
kind: Service
metadata: {name: tor-controller, namespace: tor-controller}
spec:
  selector: {app: tor-controller, role: operator}
  ports: [{port: 8443}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: tor-controller, namespace: tor-controller}
spec:
  replicas: 2
  selector:
    matchLabels: {app: tor-controller, role: operator}
  template:
    metadata:
      labels: {app: tor-controller, role: operator}
      annotations: {rollme: "{{ randAlphaNum 5 }}"}
    spec:
      serviceAccountName: tor-controller
      containers:
        - {name: manager, image: "example.com/tor-controller:0.10.0"}
