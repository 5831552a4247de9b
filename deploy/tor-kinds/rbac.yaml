apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: precast-status-tor-kinds
rules:
  - apiGroups: [tor.k8s.torproject.org]
    resources: [onionbalancedservices, tors]
    verbs: [list, watch]
  - apiGroups: [tor.k8s.torproject.org]
    resources: [onionbalancedservices/status, tors/status]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: precast-status-tor-kinds
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: precast-status-tor-kinds}
subjects:
  - {kind: ServiceAccount, name: precast-status, namespace: precast-system}
---
# This role and the next two add the kinds to the built-in roles.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: precast-view-tor-kinds
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [tor.k8s.torproject.org]
    resources: [onionbalancedservices, tors]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: precast-edit-tor-kinds
  labels:
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [tor.k8s.torproject.org]
    resources: [onionbalancedservices, tors]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
# A rendered Role grants this, and nobody may grant what they lack.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: precast-admin-tor-kinds
  labels:
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [tor.k8s.torproject.org]
    resources: [onionbalancedservices/status, tors/status]
    verbs: [patch]
