apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: precast-status
spec:
  groups:
    - name: precast-status
      rules:
        - alert: PrecastStatusDown
          expr: absent(leader_election_master_status{name="precast-status"} == 1)
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: No precast-status pod leads, so status and DNS hijacking are frozen.
        - alert: PrecastStatusCannotWrite
          expr: sum by (controller) (rate(controller_runtime_reconcile_errors_total{job="precast-status"}[5m])) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: The {{ $labels.controller }} controller of precast-status keeps failing. Its log says why.
