apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata:
  name: resolver
spec:
  dnsName: dns.example.net
  ports:
  - port: 53
  - port: 53
    protocol: UDP
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: resolver
  namespace: egress-operator-system
  annotations:
    argocd.argoproj.io/sync-options: ServerSideApply=true
    egress.monzo.com/dns-name: dns.example.net
    precast.dev/owner: ExternalService/resolver
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: resolver
data:
  envoy.yaml: |
    node:
      cluster: resolver
    static_resources:
      listeners:
      - name: resolver_TCP_53
        address:
          socket_address:
            address: 0.0.0.0
            port_value: 53
        filter_chains:
        - filters:
          - name: envoy.filters.network.tcp_proxy
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.filters.network.tcp_proxy.v3.TcpProxy
              stat_prefix: tcp_proxy
              cluster: resolver_TCP_53
              access_log:
              - name: envoy.access_loggers.stdout
                typed_config:
                  '@type': type.googleapis.com/envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
                  log_format:
                    text_format_source:
                      inline_string: |
                        [%START_TIME%] %BYTES_RECEIVED% %BYTES_SENT% %DURATION% "%DOWNSTREAM_REMOTE_ADDRESS%" "%UPSTREAM_HOST%" "%UPSTREAM_CLUSTER%"
                    omit_empty_values: true
      - name: resolver_UDP_53
        address:
          socket_address:
            protocol: UDP
            address: 0.0.0.0
            port_value: 53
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
                    cluster: resolver_UDP_53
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
      - name: resolver_TCP_53
        cluster_type:
          name: envoy.cluster.dns
          typed_config:
            '@type': type.googleapis.com/envoy.extensions.clusters.dns.v3.DnsCluster
            dns_lookup_family: V4_ONLY
            all_addresses_in_single_endpoint: true
        connect_timeout: 1s
        load_assignment:
          cluster_name: resolver_TCP_53
          endpoints:
          - lb_endpoints:
            - endpoint:
                address:
                  socket_address:
                    address: dns.example.net
                    port_value: 53
        upstream_connection_options:
          tcp_keepalive:
            keepalive_probes: 3
            keepalive_time: 30
            keepalive_interval: 5
      - name: resolver_UDP_53
        cluster_type:
          name: envoy.cluster.dns
          typed_config:
            '@type': type.googleapis.com/envoy.extensions.clusters.dns.v3.DnsCluster
            dns_lookup_family: V4_ONLY
        connect_timeout: 1s
        load_assignment:
          cluster_name: resolver_UDP_53
          endpoints:
          - lb_endpoints:
            - endpoint:
                address:
                  socket_address:
                    protocol: UDP
                    address: dns.example.net
                    port_value: 53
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
  name: resolver
  namespace: egress-operator-system
  annotations:
    argocd.argoproj.io/sync-options: ServerSideApply=true
    egress.monzo.com/dns-name: dns.example.net
    precast.dev/owner: ExternalService/resolver
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: resolver
spec:
  selector:
    matchLabels:
      egress.monzo.com/gateway: resolver
  strategy:
    type: RollingUpdate
  template:
    metadata:
      annotations:
        egress.monzo.com/admin-port: "11000"
        egress.monzo.com/config-hash: ea2141cbb7dfe07f
        egress.monzo.com/dns-name: dns.example.net
      labels:
        app: egress-gateway
        egress.monzo.com/gateway: resolver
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
        - containerPort: 53
          protocol: TCP
        - containerPort: 53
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
          name: resolver
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: resolver
  namespace: egress-operator-system
  annotations:
    argocd.argoproj.io/sync-options: ServerSideApply=true
    egress.monzo.com/dns-name: dns.example.net
    precast.dev/owner: ExternalService/resolver
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: resolver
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
    name: resolver
---
apiVersion: v1
kind: Service
metadata:
  name: resolver
  namespace: egress-operator-system
  annotations:
    argocd.argoproj.io/sync-options: ServerSideApply=true
    egress.monzo.com/dns-name: dns.example.net
    precast.dev/owner: ExternalService/resolver
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: resolver
spec:
  ports:
  - name: resolver-tcp-53
    port: 53
    protocol: TCP
    targetPort: 53
  - name: resolver-udp-53
    port: 53
    protocol: UDP
    targetPort: 53
  selector:
    egress.monzo.com/gateway: resolver
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: resolver
  namespace: egress-operator-system
  annotations:
    argocd.argoproj.io/sync-options: ServerSideApply=true
    egress.monzo.com/dns-name: dns.example.net
    precast.dev/owner: ExternalService/resolver
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: resolver
spec:
  ingress:
  - from:
    - namespaceSelector: {}
      podSelector:
        matchLabels:
          egress.monzo.com/allowed-resolver: "true"
    ports:
    - port: 53
      protocol: TCP
    - port: 53
      protocol: UDP
  podSelector:
    matchLabels:
      egress.monzo.com/gateway: resolver
  policyTypes:
  - Ingress
