# Adds precast's kinds to the built-in roles. ExternalService is cluster-scoped,
# so only a ClusterRoleBinding to one of those roles grants it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: precast-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [tor.k8s.torproject.org]
    resources: [onionservices, onionbalancedservices, tors]
    verbs: [get, list, watch]
  - apiGroups: [egress.monzo.com]
    resources: [externalservices]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: precast-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [tor.k8s.torproject.org]
    resources: [onionservices, onionbalancedservices, tors]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - apiGroups: [egress.monzo.com]
    resources: [externalservices]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
# A rendered Role grants this, and nobody may grant what they lack.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: precast-admin
  labels:
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [tor.k8s.torproject.org]
    resources: [onionservices/status, onionbalancedservices/status, tors/status]
    verbs: [patch]
