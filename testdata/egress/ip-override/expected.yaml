apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata:
  name: ledger
spec:
  dnsName: ledger.example.com
  ports:
  - port: 443
  - port: 514
    protocol: UDP
  ipOverride:
  - 192.0.2.10
  - 2001:DB8:0::7
  envoyClusterMaxConnections: 4096
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: ledger
  namespace: egress-operator-system
  annotations:
    egress.monzo.com/dns-name: ledger.example.com
    precast.dev/owner: ExternalService/ledger
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: ledger
data:
  envoy.yaml: |
    node:
      cluster: ledger
    static_resources:
      listeners:
      - name: ledger_TCP_443
        address:
          socket_address:
            address: 0.0.0.0
            port_value: 443
        filter_chains:
        - filters:
          - name: envoy.filters.network.connection_limit
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.filters.network.connection_limit.v3.ConnectionLimit
              stat_prefix: tcp_proxy
              max_connections: "4096"
          - name: envoy.filters.network.tcp_proxy
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.filters.network.tcp_proxy.v3.TcpProxy
              stat_prefix: tcp_proxy
              cluster: ledger_TCP_443-aggregate
              access_log:
              - name: envoy.access_loggers.stdout
                typed_config:
                  '@type': type.googleapis.com/envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
                  log_format:
                    text_format_source:
                      inline_string: |
                        [%START_TIME%] %BYTES_RECEIVED% %BYTES_SENT% %DURATION% "%DOWNSTREAM_REMOTE_ADDRESS%" "%UPSTREAM_HOST%" "%UPSTREAM_CLUSTER%"
                    omit_empty_values: true
      - name: ledger_UDP_514
        address:
          socket_address:
            protocol: UDP
            address: 0.0.0.0
            port_value: 514
        listener_filters:
        - name: envoy.filters.udp_listener.udp_proxy
          typed_config:
            '@type': type.googleapis.com/envoy.extensions.filters.udp.udp_proxy.v3.UdpProxyConfig
            stat_prefix: udp_proxy
            matcher:
              on_no_match:
                action:
                  name: route
                  typed_config:
                    '@type': type.googleapis.com/envoy.extensions.filters.udp.udp_proxy.v3.Route
                    cluster: ledger_UDP_514-override
            access_log:
            - name: envoy.access_loggers.stdout
              typed_config:
                '@type': type.googleapis.com/envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
                log_format:
                  text_format_source:
                    inline_string: |
                      [%START_TIME%] %BYTES_RECEIVED% %BYTES_SENT% %DURATION% "%DOWNSTREAM_REMOTE_ADDRESS%" "%UPSTREAM_HOST%" "%UPSTREAM_CLUSTER%"
                  omit_empty_values: true
      clusters:
      - name: ledger_TCP_443-aggregate
        cluster_type:
          name: envoy.clusters.aggregate
          typed_config:
            '@type': type.googleapis.com/envoy.extensions.clusters.aggregate.v3.ClusterConfig
            clusters:
            - ledger_TCP_443-override
            - ledger_TCP_443
        connect_timeout: 1s
        lb_policy: CLUSTER_PROVIDED
        circuit_breakers:
          thresholds:
          - max_connections: 4096
      - name: ledger_TCP_443-override
        type: STATIC
        connect_timeout: 1s
        load_assignment:
          cluster_name: ledger_TCP_443-override
          endpoints:
          - lb_endpoints:
            - endpoint:
                address:
                  socket_address:
                    address: 192.0.2.10
                    port_value: 443
            - endpoint:
                address:
                  socket_address:
                    address: 2001:db8::7
                    port_value: 443
        health_checks:
        - timeout: 1s
          interval: 10s
          unhealthy_threshold: 2
          healthy_threshold: 3
          reuse_connection: false
          tcp_health_check: {}
          no_traffic_interval: 10s
          event_logger:
          - name: envoy.health_check.event_sinks.file
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.health_check.event_sinks.file.v3.HealthCheckEventFileSink
              event_log_path: /dev/stdout
        circuit_breakers:
          thresholds:
          - max_connections: 4096
        common_lb_config:
          healthy_panic_threshold: {}
        close_connections_on_host_health_failure: true
      - name: ledger_TCP_443
        cluster_type:
          name: envoy.cluster.dns
          typed_config:
            '@type': type.googleapis.com/envoy.extensions.clusters.dns.v3.DnsCluster
            dns_lookup_family: V4_ONLY
            all_addresses_in_single_endpoint: true
        connect_timeout: 1s
        load_assignment:
          cluster_name: ledger_TCP_443
          endpoints:
          - lb_endpoints:
            - endpoint:
                address:
                  socket_address:
                    address: ledger.example.com
                    port_value: 443
        circuit_breakers:
          thresholds:
          - max_connections: 4096
        upstream_connection_options:
          tcp_keepalive:
            keepalive_probes: 3
            keepalive_time: 30
            keepalive_interval: 5
      - name: ledger_UDP_514-override
        type: STATIC
        connect_timeout: 1s
        load_assignment:
          cluster_name: ledger_UDP_514-override
          endpoints:
          - lb_endpoints:
            - endpoint:
                address:
                  socket_address:
                    protocol: UDP
                    address: 192.0.2.10
                    port_value: 514
            - endpoint:
                address:
                  socket_address:
                    protocol: UDP
                    address: 2001:db8::7
                    port_value: 514
        circuit_breakers:
          thresholds:
          - max_connections: 4096
    admin:
      access_log:
      - name: envoy.access_loggers.stdout
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
          log_format:
            text_format_source:
              inline_string: |
                [%START_TIME%] "%REQ(:METHOD)% %REQ(X-ENVOY-ORIGINAL-PATH?:PATH)% %PROTOCOL%" %RESPONSE_CODE% %RESPONSE_FLAGS% %BYTES_RECEIVED% %BYTES_SENT% %DURATION% %RESP(X-ENVOY-UPSTREAM-SERVICE-TIME)% "%REQ(X-FORWARDED-FOR)%" "%REQ(USER-AGENT)%" "%REQ(X-REQUEST-ID)%" "%REQ(:AUTHORITY)%" "%UPSTREAM_HOST%"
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
  name: ledger
  namespace: egress-operator-system
  annotations:
    egress.monzo.com/dns-name: ledger.example.com
    precast.dev/owner: ExternalService/ledger
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: ledger
spec:
  selector:
    matchLabels:
      egress.monzo.com/gateway: ledger
  strategy:
    type: RollingUpdate
  template:
    metadata:
      annotations:
        egress.monzo.com/admin-port: "11000"
        egress.monzo.com/config-hash: a49982f04136330e
        egress.monzo.com/dns-name: ledger.example.com
      labels:
        app: egress-gateway
        egress.monzo.com/gateway: ledger
    spec:
      automountServiceAccountToken: false
      containers:
      - name: gateway
        args:
        - -c
        - /etc/envoy/envoy.yaml
        - --disable-hot-restart
        image: docker.io/envoyproxy/envoy:v1.40.2
        imagePullPolicy: IfNotPresent
        lifecycle:
          preStop:
            exec:
              command:
              - /bin/sleep
              - "25"
        ports:
        - containerPort: 443
          protocol: TCP
        - containerPort: 514
          protocol: UDP
        readinessProbe:
          httpGet:
            path: /ready
            port: 11000
        resources:
          limits:
            cpu: "2"
            memory: 1Gi
          requests:
            cpu: 100m
            memory: 50Mi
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
      volumes:
      - name: envoy-config
        configMap:
          name: ledger
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: ledger
  namespace: egress-operator-system
  annotations:
    egress.monzo.com/dns-name: ledger.example.com
    precast.dev/owner: ExternalService/ledger
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: ledger
spec:
  maxReplicas: 12
  metrics:
  - resource:
      name: cpu
      target:
        averageUtilization: 50
        type: Utilization
    type: Resource
  minReplicas: 3
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: ledger
---
apiVersion: v1
kind: Service
metadata:
  name: ledger
  namespace: egress-operator-system
  annotations:
    egress.monzo.com/dns-name: ledger.example.com
    precast.dev/owner: ExternalService/ledger
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: ledger
spec:
  ports:
  - name: ledger-tcp-443
    port: 443
    protocol: TCP
    targetPort: 443
  - name: ledger-udp-514
    port: 514
    protocol: UDP
    targetPort: 514
  selector:
    egress.monzo.com/gateway: ledger
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: ledger
  namespace: egress-operator-system
  annotations:
    egress.monzo.com/dns-name: ledger.example.com
    precast.dev/owner: ExternalService/ledger
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: ledger
spec:
  ingress:
  - from:
    - namespaceSelector: {}
      podSelector:
        matchLabels:
          egress.monzo.com/allowed-ledger: "true"
    ports:
    - port: 443
      protocol: TCP
    - port: 514
      protocol: UDP
  podSelector:
    matchLabels:
      egress.monzo.com/gateway: ledger
  policyTypes:
  - Ingress
