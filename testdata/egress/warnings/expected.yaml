apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata:
  name: thumbs
spec:
  dnsName: 192.0.2.9
  ports:
  - port: 443
  resources:
    requests: {memory: 64Mi}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: thumbs
  namespace: egress-operator-system
  annotations:
    egress.monzo.com/dns-name: 192.0.2.9
    precast.dev/owner: ExternalService/thumbs
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: thumbs
data:
  envoy.yaml: |
    node:
      cluster: thumbs
    static_resources:
      listeners:
      - name: thumbs_TCP_443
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
              cluster: thumbs_TCP_443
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
      - name: thumbs_TCP_443
        cluster_type:
          name: envoy.cluster.dns
          typed_config:
            '@type': type.googleapis.com/envoy.extensions.clusters.dns.v3.DnsCluster
            dns_lookup_family: V4_ONLY
            all_addresses_in_single_endpoint: true
        connect_timeout: 1s
        load_assignment:
          cluster_name: thumbs_TCP_443
          endpoints:
          - lb_endpoints:
            - endpoint:
                address:
                  socket_address:
                    address: 192.0.2.9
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
  name: thumbs
  namespace: egress-operator-system
  annotations:
    egress.monzo.com/dns-name: 192.0.2.9
    precast.dev/owner: ExternalService/thumbs
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: thumbs
spec:
  selector:
    matchLabels:
      egress.monzo.com/gateway: thumbs
  strategy:
    type: RollingUpdate
  template:
    metadata:
      annotations:
        egress.monzo.com/admin-port: "11000"
        egress.monzo.com/config-hash: 8a02381806c5a12b
        egress.monzo.com/dns-name: 192.0.2.9
      labels:
        app: egress-gateway
        egress.monzo.com/gateway: thumbs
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
          requests:
            memory: 64Mi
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
          name: thumbs
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: thumbs
  namespace: egress-operator-system
  annotations:
    egress.monzo.com/dns-name: 192.0.2.9
    precast.dev/owner: ExternalService/thumbs
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: thumbs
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
    name: thumbs
---
apiVersion: v1
kind: Service
metadata:
  name: thumbs
  namespace: egress-operator-system
  annotations:
    egress.monzo.com/dns-name: 192.0.2.9
    precast.dev/owner: ExternalService/thumbs
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: thumbs
spec:
  ports:
  - name: thumbs-tcp-443
    port: 443
    protocol: TCP
    targetPort: 443
  selector:
    egress.monzo.com/gateway: thumbs
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: thumbs
  namespace: egress-operator-system
  annotations:
    egress.monzo.com/dns-name: 192.0.2.9
    precast.dev/owner: ExternalService/thumbs
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: thumbs
spec:
  ingress:
  - from:
    - namespaceSelector: {}
      podSelector:
        matchLabels:
          egress.monzo.com/allowed-thumbs: "true"
    ports:
    - port: 443
      protocol: TCP
  podSelector:
    matchLabels:
      egress.monzo.com/gateway: thumbs
  policyTypes:
  - Ingress
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: resize
  namespace: default
spec:
  schedule: "@hourly"
  jobTemplate:
    spec:
      template:
        metadata:
          labels:
            egress.monzo.com/allowed-gateway: thumbs
        spec:
          restartPolicy: Never
          containers:
          - name: resize
            image: registry.example/resize:1.0.0
