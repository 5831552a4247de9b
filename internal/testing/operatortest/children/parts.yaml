{{/* What tor-controller makes alike for all three of its kinds. */}}

{{define "selector"}}{app: {{.Name}}-tor-svc, controller: {{.Name}}}{{end}}

{{define "account"}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: {{.Name}}-tor-sa}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: {{.Name}}-tor-role}
rules:
  - {apiGroups: [tor.k8s.torproject.org], resources: [{{lower .Kind}}s], verbs: [get, list, watch]}
  - {apiGroups: [tor.k8s.torproject.org], resources: [{{lower .Kind}}s/status], verbs: [update, patch]}
  - {apiGroups: [""], resources: [events], verbs: [create, update, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: {{.Name}}-tor-role}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{.Name}}-tor-role}
subjects: [{kind: ServiceAccount, name: {{.Name}}-tor-sa}]
{{end}}

{{/* The caller goes on with the pod's containers and volumes. */}}
{{define "daemon"}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{.Name}}-tor-daemon}
spec:
  selector:
    matchLabels: {{template "selector" .}}
  template:
    metadata:
      labels: {{template "selector" .}}
    spec:
      serviceAccountName: {{.Name}}-tor-sa
{{- end}}

{{define "onion"}}
{{template "account" .}}
{{with .NewKey}}
---
apiVersion: v1
kind: Secret
metadata: {name: {{$.KeySecret}}}
type: tor.k8s.torproject.org/onion-v3
data: {{json .}}
{{end}}
---
apiVersion: v1
kind: Service
metadata:
  name: {{.Name}}-tor-metrics-svc
  labels: {app: {{.Name}}-tor-metrics-svc, controller: {{.Name}}}
spec:
  selector: {{template "selector" .}}
  ports: [{name: metrics, port: 9035, targetPort: 9035}]
---
apiVersion: v1
kind: Service
metadata: {name: {{.Name}}-tor-svc}
spec:
  selector: {{template "selector" .}}
  ports:
  {{- range or .Spec.rules .Spec.template.spec.rules}}
    - {name: "{{or .port.name ""}}", port: {{.port.number}}, targetPort: {{.port.number}}}
  {{- end}}
{{end}}
