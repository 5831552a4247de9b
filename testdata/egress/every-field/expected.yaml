apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata:
  name: warehouse
  namespace: stamped-by-kustomize
  labels:
    team: data
    app: warehouse
  annotations:
    example.com/ticket: DATA-7
spec:
  dnsName: db.warehouse.example.com
  ports:
  - port: 5432
    protocol: TCP
  hijackDns: true
  minReplicas: 2
  maxReplicas: 6
  targetCPUUtilizationPercentage: 70
  resources:
    requests: {cpu: "0.5", memory: 256Mi}
    limits: {memory: 512Mi}
  serviceTopologyMode: Disabled
  envoyClusterMaxConnections: 300
  envoyLogLevel: "off"
  envoyDnsRefreshRateS: 90
  envoyRespectDnsTTL: true
  envoyJsonAdminAccessLogs: true
  envoyJsonClusterAccessLogs: true
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: warehouse
  namespace: gateways
  annotations:
    egress.monzo.com/dns-name: db.warehouse.example.com
    example.com/ticket: DATA-7
    precast.dev/owner: ExternalService/warehouse
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: warehouse
    team: data
data:
  envoy.yaml: |
    node:
      cluster: warehouse
    static_resources:
      listeners:
      - name: warehouse_TCP_5432
        address:
          socket_address:
            address: 0.0.0.0
            port_value: 5432
        filter_chains:
        - filters:
          - name: envoy.filters.network.tcp_proxy
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.filters.network.tcp_proxy.v3.TcpProxy
              stat_prefix: tcp_proxy
              cluster: warehouse_TCP_5432
              access_log:
              - name: envoy.access_loggers.stdout
                typed_config:
                  '@type': type.googleapis.com/envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
                  log_format:
                    json_format:
                      authority: '%REQ(:AUTHORITY)%'
                      bytes_received: '%BYTES_RECEIVED%'
                      bytes_sent: '%BYTES_SENT%'
                      connection_termination_details: '%CONNECTION_TERMINATION_DETAILS%'
                      downstream_local_address: '%DOWNSTREAM_LOCAL_ADDRESS%'
                      downstream_remote_address: '%DOWNSTREAM_REMOTE_ADDRESS%'
                      duration: '%DURATION%'
                      method: '%REQ(:METHOD)%'
                      path: '%REQ(X-ENVOY-ORIGINAL-PATH?:PATH)%'
                      protocol: '%PROTOCOL%'
                      requested_server_name: '%REQUESTED_SERVER_NAME%'
                      response_code: '%RESPONSE_CODE%'
                      response_code_details: '%RESPONSE_CODE_DETAILS%'
                      response_flags: '%RESPONSE_FLAGS%'
                      start_time: '%START_TIME%'
                      upstream_cluster: '%UPSTREAM_CLUSTER%'
                      upstream_host: '%UPSTREAM_HOST%'
                      upstream_local_address: '%UPSTREAM_LOCAL_ADDRESS%'
                      upstream_service_time: '%RESP(X-ENVOY-UPSTREAM-SERVICE-TIME)%'
                      upstream_transport_failure_reason: '%UPSTREAM_TRANSPORT_FAILURE_REASON%'
                      user_agent: '%REQ(USER-AGENT)%'
                    omit_empty_values: true
      clusters:
      - name: warehouse_TCP_5432
        cluster_type:
          name: envoy.cluster.dns
          typed_config:
            '@type': type.googleapis.com/envoy.extensions.clusters.dns.v3.DnsCluster
            dns_refresh_rate: 90s
            respect_dns_ttl: true
            dns_lookup_family: V4_ONLY
            all_addresses_in_single_endpoint: true
        connect_timeout: 1s
        load_assignment:
          cluster_name: warehouse_TCP_5432
          endpoints:
          - lb_endpoints:
            - endpoint:
                address:
                  socket_address:
                    address: db.warehouse.example.com
                    port_value: 5432
        circuit_breakers:
          thresholds:
          - max_connections: 300
        upstream_connection_options:
          tcp_keepalive:
            keepalive_probes: 3
            keepalive_time: 30
            keepalive_interval: 5
    admin:
      access_log:
      - name: envoy.access_loggers.stdout
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
          log_format:
            json_format:
              authority: '%REQ(:AUTHORITY)%'
              bytes_received: '%BYTES_RECEIVED%'
              bytes_sent: '%BYTES_SENT%'
              connection_termination_details: '%CONNECTION_TERMINATION_DETAILS%'
              downstream_local_address: '%DOWNSTREAM_LOCAL_ADDRESS%'
              downstream_remote_address: '%DOWNSTREAM_REMOTE_ADDRESS%'
              duration: '%DURATION%'
              method: '%REQ(:METHOD)%'
              path: '%REQ(X-ENVOY-ORIGINAL-PATH?:PATH)%'
              protocol: '%PROTOCOL%'
              requested_server_name: '%REQUESTED_SERVER_NAME%'
              response_code: '%RESPONSE_CODE%'
              response_code_details: '%RESPONSE_CODE_DETAILS%'
              response_flags: '%RESPONSE_FLAGS%'
              start_time: '%START_TIME%'
              upstream_cluster: '%UPSTREAM_CLUSTER%'
              upstream_host: '%UPSTREAM_HOST%'
              upstream_local_address: '%UPSTREAM_LOCAL_ADDRESS%'
              upstream_service_time: '%RESP(X-ENVOY-UPSTREAM-SERVICE-TIME)%'
              upstream_transport_failure_reason: '%UPSTREAM_TRANSPORT_FAILURE_REASON%'
              user_agent: '%REQ(USER-AGENT)%'
            omit_empty_values: true
      address:
        socket_address:
          address: 0.0.0.0
          port_value: 11000
      allow_paths:
      - exact: /ready
      - exact: /stats
      - prefix: /stats?
      - prefix: /stats/prometheus
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: warehouse
  namespace: gateways
  annotations:
    egress.monzo.com/dns-name: db.warehouse.example.com
    example.com/ticket: DATA-7
    precast.dev/owner: ExternalService/warehouse
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: warehouse
    team: data
spec:
  selector:
    matchLabels:
      egress.monzo.com/gateway: warehouse
  strategy:
    type: RollingUpdate
  template:
    metadata:
      annotations:
        egress.monzo.com/admin-port: "11000"
        egress.monzo.com/config-hash: 34817021481a879f
        egress.monzo.com/dns-name: db.warehouse.example.com
      labels:
        app: egress-gateway
        egress.monzo.com/gateway: warehouse
    spec:
      automountServiceAccountToken: false
      containers:
      - name: gateway
        args:
        - -c
        - /etc/envoy/envoy.yaml
        - --disable-hot-restart
        - --log-level
        - "off"
        image: envoyproxy/envoy:distroless-v1.40.2
        imagePullPolicy: IfNotPresent
        lifecycle:
          preStop:
            sleep:
              seconds: 25
        ports:
        - containerPort: 5432
          protocol: TCP
        readinessProbe:
          httpGet:
            path: /ready
            port: 11000
        resources:
          limits:
            memory: 512Mi
          requests:
            cpu: 500m
            memory: 256Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        volumeMounts:
        - name: envoy-config
          mountPath: /etc/envoy
          readOnly: true
      dnsPolicy: Default
      enableServiceLinks: false
      nodeSelector:
        example.com/pool: edge
      securityContext:
        runAsGroup: 101
        runAsNonRoot: true
        runAsUser: 101
        seccompProfile:
          type: RuntimeDefault
        sysctls:
        - name: net.ipv4.ip_unprivileged_port_start
          value: "0"
      terminationGracePeriodSeconds: 30
      tolerations:
      - effect: NoSchedule
        key: dedicated
        value: egress
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            egress.monzo.com/gateway: warehouse
        maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: ScheduleAnyway
      - labelSelector:
          matchLabels:
            egress.monzo.com/gateway: warehouse
        maxSkew: 2
        topologyKey: example.com/host
        whenUnsatisfiable: DoNotSchedule
      volumes:
      - name: envoy-config
        configMap:
          name: warehouse
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: warehouse
  namespace: gateways
  annotations:
    egress.monzo.com/dns-name: db.warehouse.example.com
    example.com/ticket: DATA-7
    precast.dev/owner: ExternalService/warehouse
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: warehouse
    team: data
spec:
  maxReplicas: 6
  metrics:
  - resource:
      name: cpu
      target:
        averageUtilization: 70
        type: Utilization
    type: Resource
  minReplicas: 2
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: warehouse
---
apiVersion: v1
kind: Service
metadata:
  name: warehouse
  namespace: gateways
  annotations:
    egress.monzo.com/dns-name: db.warehouse.example.com
    example.com/ticket: DATA-7
    precast.dev/owner: ExternalService/warehouse
    service.kubernetes.io/topology-mode: Disabled
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: warehouse
    team: data
spec:
  ports:
  - name: warehouse-tcp-5432
    port: 5432
    protocol: TCP
    targetPort: 5432
  selector:
    egress.monzo.com/gateway: warehouse
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: warehouse
  namespace: gateways
  annotations:
    egress.monzo.com/dns-name: db.warehouse.example.com
    example.com/ticket: DATA-7
    precast.dev/owner: ExternalService/warehouse
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: warehouse
    team: data
spec:
  ingress:
  - from:
    - namespaceSelector: {}
      podSelector:
        matchLabels:
          egress.monzo.com/allowed-warehouse: "true"
    ports:
    - port: 5432
      protocol: TCP
  podSelector:
    matchLabels:
      egress.monzo.com/gateway: warehouse
  policyTypes:
  - Ingress
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: warehouse
  namespace: gateways
  annotations:
    egress.monzo.com/dns-name: db.warehouse.example.com
    example.com/ticket: DATA-7
    precast.dev/owner: ExternalService/warehouse
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: warehouse
    team: data
spec:
  maxUnavailable: 25%
  selector:
    matchLabels:
      app: egress-gateway
      egress.monzo.com/gateway: warehouse
