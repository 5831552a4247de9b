{{/* A gateway whose pods are ready, under an operator without settings. Its Envoy config has only the routes. */}}
{{define "gateway"}}egress.monzo.com/gateway: {{.Name}}{{end}}
{{define "metadata"}}
  name: {{.Name}}
  annotations: {egress.monzo.com/dns-name: {{.Spec.dnsName}}}
  labels:
    app: egress-gateway
    {{template "gateway" .}}
{{- end}}
apiVersion: v1
kind: ConfigMap
metadata: {{template "metadata" .}}
data:
  envoy.yaml: |
    node: {cluster: {{.Name}}}
    staticResources:
      listeners:
      {{- range .Spec.ports}}
      {{- $protocol := or .protocol "TCP"}}
      {{- $route := printf "%s_%s_%d" $.Name $protocol .port}}
      - name: {{$route}}
        address: {socketAddress: {address: 0.0.0.0, portValue: {{.port}}}}
        filterChains:
        - filters:
          - typedConfig:
              cluster: {{$route}}{{if and $.Spec.ipOverride (eq $protocol "TCP")}}-aggregate{{end}}
      {{- end}}
      clusters:
      {{- range .Spec.ports}}
      {{- $route := printf "%s_%s_%d" $.Name (or .protocol "TCP") .port}}
      {{- with $.Spec.ipOverride}}
      - name: {{$route}}-aggregate
        clusterType: {typedConfig: {clusters: [{{$route}}-override, {{$route}}]}}
      - name: {{$route}}-override
        loadAssignment:
          endpoints:
          {{- range .}}
          - lbEndpoints: [{endpoint: {address: {socketAddress: {address: {{.}}}}}}]
          {{- end}}
      {{- end}}
      - name: {{$route}}
        loadAssignment:
          endpoints:
          - lbEndpoints: [{endpoint: {address: {socketAddress: {address: {{$.Spec.dnsName}}}}}}]
      {{- end}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{template "metadata" .}}
spec:
  selector:
    matchLabels: { {{- template "gateway" .}}}
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}}
  template:
    metadata:
      labels: {app: egress-gateway, {{template "gateway" .}}}
      annotations:
        egress.monzo.com/dns-name: {{.Spec.dnsName}}
        egress.monzo.com/admin-port: "11000"
        egress.monzo.com/config-hash: c0ffee
    spec:
      dnsPolicy: Default
      containers:
        - name: gateway
          image: envoyproxy/envoy:v1.25.9
          imagePullPolicy: IfNotPresent
          env: [{name: ENVOY_UID, value: "0"}]
          ports:
          {{- range .Spec.ports}}
            - {containerPort: {{.port}}, protocol: {{or .protocol "TCP"}}}
          {{- end}}
          lifecycle: {preStop: {exec: {command: [/bin/sleep, "25"]}}}
          readinessProbe: {httpGet: {path: /ready, port: 11000}}
          resources: {requests: {cpu: 100m, memory: 50Mi}, limits: {cpu: "2", memory: 1Gi}}
          volumeMounts: [{name: envoy-config, mountPath: /etc/envoy}]
      volumes: [{name: envoy-config, configMap: {name: {{.Name}}}}]
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {{template "metadata" .}}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{.Name}}}
  minReplicas: {{or .Spec.minReplicas 3}}
  maxReplicas: {{or .Spec.maxReplicas 12}}
  targetCPUUtilizationPercentage: 50
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{template "metadata" .}}
spec:
  podSelector:
    matchLabels: { {{- template "gateway" .}}}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector: {}
          podSelector:
            matchLabels: {egress.monzo.com/allowed-{{.Name}}: "true"}
      ports:
      {{- range .Spec.ports}}
        - {port: {{.port}}, protocol: {{or .protocol "TCP"}}}
      {{- end}}
---
apiVersion: v1
kind: Service
metadata: {{template "metadata" .}}
    egress.monzo.com/hijack-dns: "{{or .Spec.hijackDns false}}"
spec:
  selector: { {{- template "gateway" .}}}
  ports:
  {{- range .Spec.ports}}
    {{- $protocol := or .protocol "TCP"}}
    - {name: {{$.Name}}-{{lower $protocol}}-{{.port}}, port: {{.port}}, targetPort: {{.port}}, protocol: {{$protocol}}}
  {{- end}}
