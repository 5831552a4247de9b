# A stand-in, with only what a migration touches.
apiVersion: v1
kind: Namespace
metadata:
  name: egress-operator-system
  labels: {name: egress-operator-system, control-plane: controller-manager}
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
        openAPIV3Schema:
          type: object
          properties:
            status: {type: object}
            spec:
              type: object
              properties:
                dnsName: &text {type: string}
                hijackDns: &switch {type: boolean}
                minReplicas: &number {type: integer}
                maxReplicas: *number
                targetCPUUtilizationPercentage: *number
                ipOverride: {type: array, items: *text}
                ports: {type: array, items: {type: object, properties: {port: *number, protocol: *text}}}
                resources: {type: object, x-kubernetes-preserve-unknown-fields: true}
                serviceTopologyMode: *text
                envoyClusterMaxConnections: *number
                envoyDnsRefreshRateS: *number
                envoyJsonAdminAccessLogs: *switch
                envoyJsonClusterAccessLogs: *switch
                envoyLogLevel: *text
                envoyRespectDnsTTL: *switch
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: egress-operator-public-egress, namespace: egress-operator-system}
spec:
  podSelector:
    matchLabels: {app: egress-gateway}
  policyTypes: [Egress]
  egress: [{}]
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: egress-operator-controller-manager, namespace: egress-operator-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: egress-operator-manager-role}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: egress-operator-manager-rolebinding}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: egress-operator-manager-role}
subjects: [{kind: ServiceAccount, name: egress-operator-controller-manager, namespace: egress-operator-system}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: egress-operator-controller-manager, namespace: egress-operator-system}
spec:
  replicas: 1
  selector:
    matchLabels: {app: egress-operator, role: operator}
  template:
    metadata:
      labels: {app: egress-operator, role: operator}
    spec:
      serviceAccountName: egress-operator-controller-manager
      containers:
        - {name: kube-rbac-proxy, image: example.com/kube-rbac-proxy}
        - {name: manager, image: "example.com/controller:v0.1", args: [--enable-leader-election]}
