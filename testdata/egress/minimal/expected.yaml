apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata:
  name: weather
spec:
  dnsName: weather.example.com
  ports:
  - port: 443
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: weather
  namespace: egress-operator-system
  annotations:
    egress.monzo.com/dns-name: weather.example.com
    precast.dev/owner: ExternalService/weather
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: weather
data:
  envoy.yaml: |
    node:
      cluster: weather
    static_resources:
      listeners:
      - name: weather_TCP_443
        address:
          socket_address:
            address: 0.0.0.0
            port_value: 443
        filter_chains:
        - filters:
          - name: envoy.filters.network.tcp_proxy
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.filters.network.tcp_proxy.v3.TcpProxy
              stat_prefix: tcp_proxy
              cluster: weather_TCP_443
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
      - name: weather_TCP_443
        cluster_type:
          name: envoy.cluster.dns
          typed_config:
            '@type': type.googleapis.com/envoy.extensions.clusters.dns.v3.DnsCluster
            dns_lookup_family: V4_ONLY
            all_addresses_in_single_endpoint: true
        connect_timeout: 1s
        load_assignment:
          cluster_name: weather_TCP_443
          endpoints:
          - lb_endpoints:
            - endpoint:
                address:
                  socket_address:
                    address: weather.example.com
                    port_value: 443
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
  name: weather
  namespace: egress-operator-system
  annotations:
    egress.monzo.com/dns-name: weather.example.com
    precast.dev/owner: ExternalService/weather
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: weather
spec:
  selector:
    matchLabels:
      egress.monzo.com/gateway: weather
  strategy:
    type: RollingUpdate
  template:
    metadata:
      annotations:
        egress.monzo.com/admin-port: "11000"
        egress.monzo.com/config-hash: 7e4d80752bae13a4
        egress.monzo.com/dns-name: weather.example.com
      labels:
        app: egress-gateway
        egress.monzo.com/gateway: weather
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
          name: weather
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: weather
  namespace: egress-operator-system
  annotations:
    egress.monzo.com/dns-name: weather.example.com
    precast.dev/owner: ExternalService/weather
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: weather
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
    name: weather
---
apiVersion: v1
kind: Service
metadata:
  name: weather
  namespace: egress-operator-system
  annotations:
    egress.monzo.com/dns-name: weather.example.com
    precast.dev/owner: ExternalService/weather
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: weather
spec:
  ports:
  - name: weather-tcp-443
    port: 443
    protocol: TCP
    targetPort: 443
  selector:
    egress.monzo.com/gateway: weather
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: weather
  namespace: egress-operator-system
  annotations:
    egress.monzo.com/dns-name: weather.example.com
    precast.dev/owner: ExternalService/weather
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: weather
spec:
  ingress:
  - from:
    - namespaceSelector: {}
      podSelector:
        matchLabels:
          egress.monzo.com/allowed-weather: "true"
    ports:
    - port: 443
      protocol: TCP
  podSelector:
    matchLabels:
      egress.monzo.com/gateway: weather
  policyTypes:
  - Ingress
