apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata: {name: all, labels: {team: shop}}
spec:
  dnsName: api.example.com
  ports: [{port: 443}, {port: 514, protocol: UDP}]
  hijackDns: true
  minReplicas: 2
  maxReplicas: 4
  targetCPUUtilizationPercentage: 70
  resources: {requests: {cpu: 200m}}
  serviceTopologyMode: Auto
  envoyClusterMaxConnections: 2000
  envoyLogLevel: debug
  envoyDnsRefreshRateS: 30
  envoyRespectDnsTTL: true
  envoyJsonAdminAccessLogs: true
  envoyJsonClusterAccessLogs: true
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: all
  namespace: gateways
  annotations:
    egress.monzo.com/dns-name: api.example.com
    precast.dev/owner: ExternalService/all
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: all
    team: shop
data:
  envoy.yaml: |
    node:
      cluster: all
    static_resources:
      listeners:
      - name: all_TCP_443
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
              cluster: all_TCP_443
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
      - name: all_UDP_514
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
                    cluster: all_UDP_514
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
      - name: all_TCP_443
        cluster_type:
          name: envoy.cluster.dns
          typed_config:
            '@type': type.googleapis.com/envoy.extensions.clusters.dns.v3.DnsCluster
            dns_refresh_rate: 30s
            respect_dns_ttl: true
            dns_lookup_family: V4_ONLY
            all_addresses_in_single_endpoint: true
        connect_timeout: 1s
        load_assignment:
          cluster_name: all_TCP_443
          endpoints:
          - lb_endpoints:
            - endpoint:
                address:
                  socket_address:
                    address: api.example.com
                    port_value: 443
        circuit_breakers:
          thresholds:
          - max_connections: 2000
        upstream_connection_options:
          tcp_keepalive:
            keepalive_probes: 3
            keepalive_time: 30
            keepalive_interval: 5
      - name: all_UDP_514
        cluster_type:
          name: envoy.cluster.dns
          typed_config:
            '@type': type.googleapis.com/envoy.extensions.clusters.dns.v3.DnsCluster
            dns_refresh_rate: 30s
            respect_dns_ttl: true
            dns_lookup_family: V4_ONLY
        connect_timeout: 1s
        load_assignment:
          cluster_name: all_UDP_514
          endpoints:
          - lb_endpoints:
            - endpoint:
                address:
                  socket_address:
                    protocol: UDP
                    address: api.example.com
                    port_value: 514
        circuit_breakers:
          thresholds:
          - max_connections: 2000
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
  name: all
  namespace: gateways
  annotations:
    egress.monzo.com/dns-name: api.example.com
    precast.dev/owner: ExternalService/all
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: all
    team: shop
spec:
  selector:
    matchLabels:
      egress.monzo.com/gateway: all
  strategy:
    type: RollingUpdate
  template:
    metadata:
      annotations:
        egress.monzo.com/admin-port: "11000"
        egress.monzo.com/config-hash: eaa51a779fcf82fb
        egress.monzo.com/dns-name: api.example.com
      labels:
        app: egress-gateway
        egress.monzo.com/gateway: all
    spec:
      automountServiceAccountToken: false
      containers:
      - name: gateway
        args:
        - -c
        - /etc/envoy/envoy.yaml
        - --disable-hot-restart
        - --log-level
        - debug
        image: registry.example.com/envoy:v1.40.2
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
          requests:
            cpu: 200m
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
        pool: edge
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
      - key: edge-only
        operator: Exists
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            egress.monzo.com/gateway: all
        maxSkew: 3
        topologyKey: example.com/rack
        whenUnsatisfiable: DoNotSchedule
      - labelSelector:
          matchLabels:
            egress.monzo.com/gateway: all
        maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
      volumes:
      - name: envoy-config
        configMap:
          name: all
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: all
  namespace: gateways
  annotations:
    egress.monzo.com/dns-name: api.example.com
    precast.dev/owner: ExternalService/all
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: all
    team: shop
spec:
  maxReplicas: 40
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
    name: all
---
apiVersion: v1
kind: Service
metadata:
  name: all
  namespace: gateways
  annotations:
    egress.monzo.com/dns-name: api.example.com
    precast.dev/owner: ExternalService/all
    service.kubernetes.io/topology-mode: Auto
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: all
    patched: "yes"
    team: shop
spec:
  ports:
  - name: all-tcp-443
    port: 443
    protocol: TCP
    targetPort: 443
  - name: all-udp-514
    port: 514
    protocol: UDP
    targetPort: 514
  selector:
    egress.monzo.com/gateway: all
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: all
  namespace: gateways
  annotations:
    egress.monzo.com/dns-name: api.example.com
    precast.dev/owner: ExternalService/all
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: all
    team: shop
spec:
  ingress:
  - from:
    - namespaceSelector: {}
      podSelector:
        matchLabels:
          egress.monzo.com/allowed-all: "true"
    ports:
    - port: 443
      protocol: TCP
    - port: 514
      protocol: UDP
  podSelector:
    matchLabels:
      egress.monzo.com/gateway: all
  policyTypes:
  - Ingress
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: all
  namespace: gateways
  annotations:
    egress.monzo.com/dns-name: api.example.com
    precast.dev/owner: ExternalService/all
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: all
    team: shop
spec:
  maxUnavailable: 25%
  selector:
    matchLabels:
      app: egress-gateway
      egress.monzo.com/gateway: all
---
apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata: {name: fixed}
spec: {dnsName: fixed.example.com, ports: [{port: 443}], ipOverride: [192.0.2.1]}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: fixed
  namespace: gateways
  annotations:
    egress.monzo.com/dns-name: fixed.example.com
    precast.dev/owner: ExternalService/fixed
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: fixed
data:
  envoy.yaml: |
    node:
      cluster: fixed
    static_resources:
      listeners:
      - name: fixed_TCP_443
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
              cluster: fixed_TCP_443-aggregate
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
      - name: fixed_TCP_443-aggregate
        cluster_type:
          name: envoy.clusters.aggregate
          typed_config:
            '@type': type.googleapis.com/envoy.extensions.clusters.aggregate.v3.ClusterConfig
            clusters:
            - fixed_TCP_443-override
            - fixed_TCP_443
        connect_timeout: 1s
        lb_policy: CLUSTER_PROVIDED
      - name: fixed_TCP_443-override
        type: STATIC
        connect_timeout: 1s
        load_assignment:
          cluster_name: fixed_TCP_443-override
          endpoints:
          - lb_endpoints:
            - endpoint:
                address:
                  socket_address:
                    address: 192.0.2.1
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
        common_lb_config:
          healthy_panic_threshold: {}
        close_connections_on_host_health_failure: true
      - name: fixed_TCP_443
        cluster_type:
          name: envoy.cluster.dns
          typed_config:
            '@type': type.googleapis.com/envoy.extensions.clusters.dns.v3.DnsCluster
            dns_lookup_family: V4_ONLY
            all_addresses_in_single_endpoint: true
        connect_timeout: 1s
        load_assignment:
          cluster_name: fixed_TCP_443
          endpoints:
          - lb_endpoints:
            - endpoint:
                address:
                  socket_address:
                    address: fixed.example.com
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
  name: fixed
  namespace: gateways
  annotations:
    egress.monzo.com/dns-name: fixed.example.com
    precast.dev/owner: ExternalService/fixed
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: fixed
spec:
  selector:
    matchLabels:
      egress.monzo.com/gateway: fixed
  strategy:
    type: RollingUpdate
  template:
    metadata:
      annotations:
        egress.monzo.com/admin-port: "11000"
        egress.monzo.com/config-hash: b0d7d8087e219462
        egress.monzo.com/dns-name: fixed.example.com
      labels:
        app: egress-gateway
        egress.monzo.com/gateway: fixed
    spec:
      automountServiceAccountToken: false
      containers:
      - name: gateway
        args:
        - -c
        - /etc/envoy/envoy.yaml
        - --disable-hot-restart
        image: registry.example.com/envoy:v1.40.2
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
      nodeSelector:
        pool: edge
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
      - key: edge-only
        operator: Exists
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            egress.monzo.com/gateway: fixed
        maxSkew: 3
        topologyKey: example.com/rack
        whenUnsatisfiable: DoNotSchedule
      - labelSelector:
          matchLabels:
            egress.monzo.com/gateway: fixed
        maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
      volumes:
      - name: envoy-config
        configMap:
          name: fixed
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: fixed
  namespace: gateways
  annotations:
    egress.monzo.com/dns-name: fixed.example.com
    precast.dev/owner: ExternalService/fixed
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: fixed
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
    name: fixed
---
apiVersion: v1
kind: Service
metadata:
  name: fixed
  namespace: gateways
  annotations:
    egress.monzo.com/dns-name: fixed.example.com
    precast.dev/owner: ExternalService/fixed
    service.kubernetes.io/topology-mode: Auto
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: fixed
spec:
  ports:
  - name: fixed-tcp-443
    port: 443
    protocol: TCP
    targetPort: 443
  selector:
    egress.monzo.com/gateway: fixed
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: fixed
  namespace: gateways
  annotations:
    egress.monzo.com/dns-name: fixed.example.com
    precast.dev/owner: ExternalService/fixed
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: fixed
spec:
  ingress:
  - from:
    - namespaceSelector: {}
      podSelector:
        matchLabels:
          egress.monzo.com/allowed-fixed: "true"
    ports:
    - port: 443
      protocol: TCP
  podSelector:
    matchLabels:
      egress.monzo.com/gateway: fixed
  policyTypes:
  - Ingress
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: fixed
  namespace: gateways
  annotations:
    egress.monzo.com/dns-name: fixed.example.com
    precast.dev/owner: ExternalService/fixed
  labels:
    app: egress-gateway
    app.kubernetes.io/managed-by: precast
    egress.monzo.com/gateway: fixed
spec:
  maxUnavailable: 25%
  selector:
    matchLabels:
      app: egress-gateway
      egress.monzo.com/gateway: fixed
---
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata:
  name: all
  annotations: {precast.dev/onion-address: f7skxoesid6ndhjfn5tug7qcwe7a4w5xpl2f4k7nfiyeptjnzxb6deid.onion}
  namespace: web
spec:
  version: 3
  privateKeySecret: {name: identity, key: file}
  masterOnionAddress: ejhqeutvchgabmwskyyhagf5wsg6xmx2oad5smmadeuvkgg7hlwdtrid.onion
  serviceMonitor: true
  extraConfig: HiddenServiceMaxStreams 20
  rules:
  - port: {name: http, number: 80}
    backend: {service: {name: site, namespace: other, port: {number: 8080}}}
  template:
    metadata: {labels: {tier: edge}}
    spec: {priorityClassName: onions}
    resources: {limits: {memory: 512Mi}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: all-tor-config
  namespace: web
  annotations:
    precast.dev/owner: OnionService/all
  labels:
    app.kubernetes.io/managed-by: precast
data:
  args: start 0 f7skxoesid6ndhjfn5tug7qcwe7a4w5xpl2f4k7nfiyeptjnzxb6deid.onion
  backends: |
    site.other.svc
  backends.sh: |
    set -eu
    config=/etc/precast/config run=/run/tor
    die() { echo "not starting tor: $*" >&2; exit 1; }
    normalize() { tr '[:upper:]' '[:lower:]' | tr -s .; }
    ask_getent() {
      getent ahosts "$1" | while read -r ip _ first; do
        [ -z "$first" ] || target=$first
        echo "$ip $target."
      done
    }
    ask_nslookup() {
      target=
      nslookup "$1" | while read -r field value next _; do
        case $field in
        Name:) target=$value ;;
        Address:) [ -z "$target" ] || echo "$value $target." ;;
        Address) [ -z "$target" ] || echo "$next $target." ;; # an older BusyBox numbers them
        esac
      done
    }
    ask_tor() {
      for _ in $(seq 30); do
        said=$(tor --defaults-torrc /dev/null -f - --DisableNetwork 1 --DataDirectory "$run/lookup" \
          --SocksPort "$1:1" --Log "err file /dev/null/none" </dev/null) || :
        ip=$(expr "$said" : ".* address '\[\{0,1\}\([^]']*\)]\{0,1\}:1'") || return 0
        echo "$ip $1"
        case $2 in "" | "$ip") return 0 ;; esac
      done
    }
    lookup() { # NAME [ADDRESS]
      for program in getent nslookup tor; do
        if command -v $program >/dev/null; then break; fi
      done
      "ask_$program" "$@" "" 2>/dev/null | normalize
    }
    answers() { [ -n "$(lookup "$1")" ]; }
    find_domain() {
      search=$(while read -r key list || [ -n "$key" ]; do [ "$key" != search ] || echo "$list"; done </etc/resolv.conf)
      for entry in $search; do
        home=$(echo "$entry." | normalize)
        if domain=$(expr "$home" : '[^.]*\.svc\.\(.*\)' \| "$home" : 'svc\.\(.*\)'); then return; fi
      done
      die "the pod does not use cluster DNS, so it cannot find the Service $1; check its dnsPolicy"
    }
    resolve() { # HOST [TYPE], as the ConfigMap lists them
      find_domain "$1"
      case $1 in *.svc) name=$1.$domain ;; *) name=$(echo "$1.$home" | normalize) ;; esac
      lookup "$name" | {
        address=
        while read -r ip leads_to; do
          address=$ip target=$leads_to
          case $ip in *:*) ;; *) break ;; esac
        done
        [ -n "$address" ] || die "waiting for the Service $1: cluster DNS has no address for $name"
        if [ "$target" != "$name" ] && [ "$2" != ExternalName ] && answers "kubernetes.default.svc.$home"; then
          die "waiting for the Service $1: autopath found $target; if that is its ExternalName, put it in the input"
        fi
        case $target in *".$domain") witness=kubernetes.default.svc.$domain ;; *) witness=$target ;; esac
        echo "$address $name $witness" >"$run/backends/$1"
        echo "the Service $1 is at $address"
      }
    }
    with_addresses() (
      set -f
      IFS=' :'
      while IFS= read -r line || [ -n "$line" ]; do
        set -- $line
        if [ $# = 4 ] && [ "$1" = HiddenServicePort ] && [ -f "$run/backends/$3" ]; then
          IFS=' ' read -r address _ <"$run/backends/$3"
          case $address in *:*) address="[$address]" ;; esac
          line="$1 $2 $address:$4"
        fi
        printf '%s\n' "$line"
      done
    )
    watch() {
      read -r address name witness <"$run/backends/$1"
      doubt=0
      while [ $doubt -lt 7 ]; do
        sleep 5
        kill -0 $PPID 2>/dev/null || exit 0
        case " $(lookup "$name" "$address" | tr '\n' ' ')" in
        *" $address "*) doubt=0 ;;
        " ") if answers "$witness"; then doubt=$((doubt + 1)); else doubt=0; fi ;;
        *) doubt=$((doubt + 2)) ;;
        esac
      done
      echo "stopping tor: the Service $1 is no longer at $address" >&2
      kill $PPID
    }
    case $1 in
    resolve)
      while read -r host type; do resolve "$host" "$type"; done <"$config/backends"
      with_addresses <"$config/torrc" >"$run/torrc"
      ;;
    watch) watch "$2" ;;
    esac
  ob_config: |
    MasterOnionAddress ejhqeutvchgabmwskyyhagf5wsg6xmx2oad5smmadeuvkgg7hlwdtrid.onion
  start.sh: |
    set -eu
    export LC_ALL=C
    etc=/etc/precast run=/run/tor
    dir=$run/service
    die() { echo "not starting tor: $*" >&2; exit 1; }
    sum_keys() { sha256sum "$etc"/key/* "$etc"/clients/* 2>/dev/null || :; }
    sum_config() { sha256sum "$etc"/config/*; }
    case $1 in
    ready) case $(cat "$run/log") in *'Bootstrapped 100%'*) exit 0 ;; esac; exit 1 ;;
    unchanged)
      [ "$(sum_keys)" = "$(cat "$run/keys.sum")" ] || exit 1
      [ "$*" = "unchanged keys" ] || [ "$(sum_config)" = "$(cat "$run/config.sum")" ] || exit 1
      while read -r watcher; do kill -0 "$watcher"; done <"$run/watchers"
      exit
      ;;
    esac
    umask 077
    rm -rf "$dir" "$run/log" "$run/backends"
    mkdir -p "$dir/authorized_clients" "$run/backends"
    : >"$run/watchers"
    sum_keys >"$run/keys.sum"
    sum_config >"$run/config.sum"
    [ "$*" = "$(cat "$etc/config/args")" ] || die "the ConfigMap is from another render than the pod"
    key=$dir/hs_ed25519_secret_key
    cat "$etc/key/secret" >"$key" || :
    [ "$(($(wc -c <"$key"))) $(head -c 32 "$key" | tr '.\0' '?.')" = '96 == ed25519v1-secret: type0 ==...' ] ||
      die "the key is not an hs_ed25519_secret_key file"
    i=0
    while [ "$i" -lt "$2" ]; do
      for file in "$etc/clients/$i".*; do break; done
      line=$(tr -d ' \t\r\n' <"$file") || :
      case $line in *:*) ;; *) line=descriptor:x25519:$line ;; esac
      expr "$line" : 'descriptor:x25519:[A-Za-z2-7]\{52\}$' >/dev/null ||
        die "the key of authorizedClients[$i] is missing or malformed"
      echo "$line" >"$dir/authorized_clients/client-$i.auth"
      i=$((i + 1))
    done
    [ ! -e "$etc/config/ob_config" ] || cp "$etc/config/ob_config" "$dir"
    sh "$etc/config/backends.sh" resolve
    pin=$(cut -d ' ' -f 3 "$etc/config/args")
    set -- tor --defaults-torrc /dev/null -f "$run/torrc"
    "$@" --hush --Log warn --DisableNetwork 1 &
    until [ -s "$dir/hostname" ]; do
      kill -0 $! 2>/dev/null || die "tor refused its configuration"
      sleep 0.1
    done
    kill $!
    wait $! || :
    address=$(cat "$dir/hostname")
    [ -z "$pin" ] || [ "$pin" = "$address" ] || die "the key is for $address, but $pin is pinned"
    echo "starting tor for $address"
    for backend in "$run"/backends/*; do
      [ -e "$backend" ] || continue
      sh "$etc/config/backends.sh" watch "$(basename "$backend")" &
      echo $! >>"$run/watchers"
    done
    exec "$@" +Log "[control]notice file $run/log"
  torrc: |
    DataDirectory /var/lib/tor/data
    Log notice stdout
    MaxMemInQueues 256 MB
    SocksPort 0
    ControlPort 0
    MetricsPort 0.0.0.0:9035
    MetricsPortPolicy accept 0.0.0.0/0
    HiddenServiceDir /run/tor/service
    HiddenServiceOnionbalanceInstance 1
    HiddenServiceVersion 3
    HiddenServicePort 80 site.other.svc:8080
    HiddenServiceMaxStreams 20
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: all-tor-sa
  namespace: web
  annotations:
    precast.dev/owner: OnionService/all
  labels:
    app.kubernetes.io/managed-by: precast
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: all-tor-role
  namespace: web
  annotations:
    precast.dev/owner: OnionService/all
  labels:
    app.kubernetes.io/managed-by: precast
rules:
- apiGroups:
  - tor.k8s.torproject.org
  resourceNames:
  - all
  resources:
  - onionservices/status
  verbs:
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: all-tor-role
  namespace: web
  annotations:
    precast.dev/owner: OnionService/all
  labels:
    app.kubernetes.io/managed-by: precast
roleRef:
  kind: Role
  name: all-tor-role
  apiGroup: rbac.authorization.k8s.io
subjects:
- kind: ServiceAccount
  name: precast-status
  namespace: status
---
apiVersion: v1
kind: Service
metadata:
  name: all-tor-svc
  namespace: web
  annotations:
    precast.dev/owner: OnionService/all
  labels:
    app.kubernetes.io/managed-by: precast
spec:
  ports:
  - name: http
    port: 80
    protocol: TCP
    targetPort: 80
  selector:
    app: all-tor-svc
    controller: all
---
apiVersion: v1
kind: Service
metadata:
  name: all-tor-metrics-svc
  namespace: web
  annotations:
    precast.dev/owner: OnionService/all
  labels:
    app: all-tor-metrics-svc
    app.kubernetes.io/managed-by: precast
    controller: all
spec:
  ports:
  - name: metrics
    port: 9035
    protocol: TCP
    targetPort: 9035
  selector:
    app: all-tor-svc
    controller: all
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: all-tor-daemon
  namespace: web
  annotations:
    precast.dev/backends: site.other:8080
    precast.dev/onion-address: f7skxoesid6ndhjfn5tug7qcwe7a4w5xpl2f4k7nfiyeptjnzxb6deid.onion
    precast.dev/owner: OnionService/all
  labels:
    app.kubernetes.io/managed-by: precast
spec:
  selector:
    matchLabels:
      app: all-tor-svc
      controller: all
  strategy:
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 100%
    type: RollingUpdate
  template:
    metadata:
      annotations:
        precast.dev/config-hash: 466033bfba412876
      labels:
        app: all-tor-svc
        controller: all
        tier: edge
    spec:
      automountServiceAccountToken: false
      containers:
      - name: tor
        args:
        - start
        - "0"
        - f7skxoesid6ndhjfn5tug7qcwe7a4w5xpl2f4k7nfiyeptjnzxb6deid.onion
        command:
        - sh
        - /etc/precast/config/start.sh
        image: registry.example.com/tor:1
        livenessProbe:
          exec:
            command:
            - sh
            - /etc/precast/config/start.sh
            - unchanged
          timeoutSeconds: 30
        ports:
        - name: metrics
          containerPort: 9035
          protocol: TCP
        readinessProbe:
          exec:
            command:
            - sh
            - /etc/precast/config/start.sh
            - ready
          timeoutSeconds: 30
        resources:
          limits:
            memory: 512Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsGroup: 65532
          runAsNonRoot: true
          runAsUser: 65532
          seccompProfile:
            type: RuntimeDefault
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - name: tor-config
          mountPath: /etc/precast/config
          readOnly: true
        - name: tor-run
          mountPath: /run/tor
        - name: tor-data
          mountPath: /var/lib/tor
        - name: tor-key
          mountPath: /etc/precast/key
          readOnly: true
      priorityClassName: onions
      serviceAccountName: all-tor-sa
      volumes:
      - name: tor-config
        configMap:
          name: all-tor-config
      - name: tor-run
        emptyDir:
          medium: Memory
      - name: tor-data
        emptyDir: {}
      - name: tor-key
        secret:
          items:
          - key: file
            path: secret
          secretName: identity
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: all-tor-metrics-svc
  namespace: web
  annotations:
    precast.dev/owner: OnionService/all
  labels:
    app: all-tor-metrics-svc
    app.kubernetes.io/managed-by: precast
    controller: all
spec:
  endpoints:
  - path: /metrics
    port: metrics
  namespaceSelector:
    matchNames:
    - web
  selector:
    matchLabels:
      app: all-tor-metrics-svc
      controller: all
