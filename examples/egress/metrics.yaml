apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: allow-metrics
  namespace: egress-operator-system
spec:
  podSelector:
    matchLabels:
      app: egress-gateway
  policyTypes: [Ingress]
  ingress:
  - from:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: monitoring
      podSelector:
        matchLabels:
          app.kubernetes.io/name: prometheus
    ports:
    - {port: 11000, protocol: TCP}
---
# Mount this in Prometheus, and name the file under scrape_config_files.
apiVersion: v1
kind: ConfigMap
metadata:
  name: scrape-egress-gateways
  namespace: monitoring
data:
  egress-gateways.yaml: |
    scrape_configs:
    - job_name: egress-gateways
      metrics_path: /stats/prometheus
      kubernetes_sd_configs:
      - role: pod
        namespaces:
          names: [egress-operator-system]
        selectors:
        - {role: pod, label: app=egress-gateway}
      relabel_configs:
      - source_labels: [__meta_kubernetes_pod_ip, __meta_kubernetes_pod_annotation_egress_monzo_com_admin_port]
        separator: ":"
        target_label: __address__
      - source_labels: [__meta_kubernetes_pod_label_egress_monzo_com_gateway]
        target_label: gateway
