apiVersion: v1
kind: ServiceAccount
metadata:
  name: precast-status
  namespace: precast-system
---
# A rendered Role is not enough: it is deleted with the other
# children, just when the status must say so.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: precast-status
rules:
  - apiGroups: [tor.k8s.torproject.org]
    resources: [onionservices, onionbalancedservices, tors]
    verbs: [list, watch]
  - apiGroups: [tor.k8s.torproject.org]
    resources: [onionservices/status, onionbalancedservices/status, tors/status]
    verbs: [patch]
  - apiGroups: [egress.monzo.com]
    resources: [externalservices]
    verbs: [list, watch]
  - apiGroups: [egress.monzo.com]
    resources: [externalservices/status]
    verbs: [patch]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [services]
    verbs: [list, watch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: precast-status
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: precast-status}
subjects:
  - {kind: ServiceAccount, name: precast-status, namespace: precast-system}
---
# For the hijack label.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: precast-status-gateways
  namespace: egress-operator-system
rules:
  - apiGroups: [""]
    resources: [services]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: precast-status-gateways
  namespace: egress-operator-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: precast-status-gateways}
subjects:
  - {kind: ServiceAccount, name: precast-status, namespace: precast-system}
---
# A server-side apply names its object, so even create is confined to this one.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: precast-status-coredns
  namespace: kube-system
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [coredns-custom]
    verbs: [list, watch, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: precast-status-coredns
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: precast-status-coredns}
subjects:
  - {kind: ServiceAccount, name: precast-status, namespace: precast-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: precast-status-election
  namespace: precast-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [precast-status]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: precast-status-election
  namespace: precast-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: precast-status-election}
subjects:
  - {kind: ServiceAccount, name: precast-status, namespace: precast-system}
