# A stand-in, with only what the migration guide touches.
apiVersion: v1
kind: Namespace
metadata:
  name: egress-operator-system
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: externalservices.egress.monzo.com
spec:
  group: egress.monzo.com
  names: {kind: ExternalService, plural: externalservices}
  scope: Cluster
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: egress-operator-controller-manager
  namespace: egress-operator-system
spec:
  selector:
    matchLabels: {app: egress-operator-controller-manager, role: operator}
  template:
    metadata:
      labels: {app: egress-operator-controller-manager, role: operator}
    spec:
      containers:
        - {name: manager, image: stand-in}
