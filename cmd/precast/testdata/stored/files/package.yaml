apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- # kpt fn render --allow-exec examples/kpt
  apiVersion: kpt.dev/v1
  kind: Kptfile
  metadata:
    name: blog
    annotations:
      config.kubernetes.io/local-config: "true"
      config.kubernetes.io/index: '0'
      config.kubernetes.io/path: 'Kptfile'
      internal.config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/package-path: '/WORK/kpt'
      internal.config.kubernetes.io/path: 'Kptfile'
      internal.config.kubernetes.io/seqindent: 'compact'
      internal.config.kubernetes.io/annotations-migration-resource-id: '0'
      internal.config.kubernetes.io/id: '1'
      config.k8s.io/id: '1'
  pipeline:
    mutators:
    - exec: precast
      configPath: precast.yaml
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: blog
    namespace: blog
    annotations:
      config.kubernetes.io/index: '0'
      config.kubernetes.io/path: 'app.yaml'
      internal.config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/package-path: '/WORK/kpt'
      internal.config.kubernetes.io/path: 'app.yaml'
      internal.config.kubernetes.io/seqindent: 'compact'
      internal.config.kubernetes.io/annotations-migration-resource-id: '1'
      internal.config.kubernetes.io/id: '2'
      config.k8s.io/id: '2'
  spec:
    selector:
      matchLabels:
        app: blog
    template:
      metadata:
        labels:
          app: blog
          egress.monzo.com/allowed-mail: "true"
      spec:
        containers:
        - name: blog
          image: nginxinc/nginx-unprivileged:1.29
          envFrom:
          - secretRef:
              name: database
- apiVersion: v1
  kind: Service
  metadata:
    name: blog
    namespace: blog
    annotations:
      config.kubernetes.io/index: '1'
      config.kubernetes.io/path: 'app.yaml'
      internal.config.kubernetes.io/index: '1'
      internal.config.kubernetes.io/package-path: '/WORK/kpt'
      internal.config.kubernetes.io/path: 'app.yaml'
      internal.config.kubernetes.io/seqindent: 'compact'
      internal.config.kubernetes.io/annotations-migration-resource-id: '2'
      internal.config.kubernetes.io/id: '3'
      config.k8s.io/id: '3'
  spec:
    selector:
      app: blog
    ports:
    - name: http
      port: 80
      targetPort: 8080
- apiVersion: egress.monzo.com/v1
  kind: ExternalService
  metadata:
    name: mail
    annotations:
      config.kubernetes.io/index: '0'
      config.kubernetes.io/path: 'egress.yaml'
      internal.config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/package-path: '/WORK/kpt'
      internal.config.kubernetes.io/path: 'egress.yaml'
      internal.config.kubernetes.io/seqindent: 'compact'
      internal.config.kubernetes.io/annotations-migration-resource-id: '3'
      internal.config.kubernetes.io/id: '4'
      config.k8s.io/id: '4'
  spec:
    dnsName: smtp.example.com
    ports:
    - port: 587
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: mail
    namespace: egress-operator-system
    annotations:
      config.kubernetes.io/index: "0"
      config.kubernetes.io/path: externalservice_mail.precast.yaml
      egress.monzo.com/dns-name: smtp.example.com
      internal.config.kubernetes.io/index: "0"
      internal.config.kubernetes.io/package-path: /WORK/kpt
      internal.config.kubernetes.io/path: externalservice_mail.precast.yaml
      precast.dev/owner: ExternalService/mail
    labels:
      app: egress-gateway
      app.kubernetes.io/managed-by: precast
      egress.monzo.com/gateway: mail
  data:
    envoy.yaml: |
      node:
        cluster: mail
      static_resources:
        listeners:
        - name: mail_TCP_587
          address:
            socket_address:
              address: 0.0.0.0
              port_value: 587
          filter_chains:
          - filters:
            - name: envoy.filters.network.tcp_proxy
              typed_config:
                '@type': type.googleapis.com/envoy.extensions.filters.network.tcp_proxy.v3.TcpProxy
                stat_prefix: tcp_proxy
                cluster: mail_TCP_587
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
        - name: mail_TCP_587
          cluster_type:
            name: envoy.cluster.dns
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.clusters.dns.v3.DnsCluster
              dns_lookup_family: V4_ONLY
              all_addresses_in_single_endpoint: true
          connect_timeout: 1s
          load_assignment:
            cluster_name: mail_TCP_587
            endpoints:
            - lb_endpoints:
              - endpoint:
                  address:
                    socket_address:
                      address: smtp.example.com
                      port_value: 587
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
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: mail
    namespace: egress-operator-system
    annotations:
      config.kubernetes.io/index: "1"
      config.kubernetes.io/path: externalservice_mail.precast.yaml
      egress.monzo.com/dns-name: smtp.example.com
      internal.config.kubernetes.io/index: "1"
      internal.config.kubernetes.io/package-path: /WORK/kpt
      internal.config.kubernetes.io/path: externalservice_mail.precast.yaml
      precast.dev/owner: ExternalService/mail
    labels:
      app: egress-gateway
      app.kubernetes.io/managed-by: precast
      egress.monzo.com/gateway: mail
  spec:
    selector:
      matchLabels:
        egress.monzo.com/gateway: mail
    strategy:
      type: RollingUpdate
    template:
      metadata:
        annotations:
          egress.monzo.com/admin-port: "11000"
          egress.monzo.com/config-hash: 84f1849b4b37dcd1
          egress.monzo.com/dns-name: smtp.example.com
        labels:
          app: egress-gateway
          egress.monzo.com/gateway: mail
      spec:
        automountServiceAccountToken: false
        containers:
        - name: gateway
          args:
          - -c
          - /etc/envoy/envoy.yaml
          - --disable-hot-restart
          image: envoyproxy/envoy:v1.40.2
          imagePullPolicy: IfNotPresent
          lifecycle:
            preStop:
              exec:
                command:
                - /bin/sleep
                - "25"
          ports:
          - containerPort: 587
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
            name: mail
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata:
    name: mail
    namespace: egress-operator-system
    annotations:
      config.kubernetes.io/index: "2"
      config.kubernetes.io/path: externalservice_mail.precast.yaml
      egress.monzo.com/dns-name: smtp.example.com
      internal.config.kubernetes.io/index: "2"
      internal.config.kubernetes.io/package-path: /WORK/kpt
      internal.config.kubernetes.io/path: externalservice_mail.precast.yaml
      precast.dev/owner: ExternalService/mail
    labels:
      app: egress-gateway
      app.kubernetes.io/managed-by: precast
      egress.monzo.com/gateway: mail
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
      name: mail
- apiVersion: v1
  kind: Service
  metadata:
    name: mail
    namespace: egress-operator-system
    annotations:
      config.kubernetes.io/index: "3"
      config.kubernetes.io/path: externalservice_mail.precast.yaml
      egress.monzo.com/dns-name: smtp.example.com
      internal.config.kubernetes.io/index: "3"
      internal.config.kubernetes.io/package-path: /WORK/kpt
      internal.config.kubernetes.io/path: externalservice_mail.precast.yaml
      precast.dev/owner: ExternalService/mail
    labels:
      app: egress-gateway
      app.kubernetes.io/managed-by: precast
      egress.monzo.com/gateway: mail
  spec:
    ports:
    - name: mail-tcp-587
      port: 587
      protocol: TCP
      targetPort: 587
    selector:
      egress.monzo.com/gateway: mail
- apiVersion: networking.k8s.io/v1
  kind: NetworkPolicy
  metadata:
    name: mail
    namespace: egress-operator-system
    annotations:
      config.kubernetes.io/index: "4"
      config.kubernetes.io/path: externalservice_mail.precast.yaml
      egress.monzo.com/dns-name: smtp.example.com
      internal.config.kubernetes.io/index: "4"
      internal.config.kubernetes.io/package-path: /WORK/kpt
      internal.config.kubernetes.io/path: externalservice_mail.precast.yaml
      precast.dev/owner: ExternalService/mail
    labels:
      app: egress-gateway
      app.kubernetes.io/managed-by: precast
      egress.monzo.com/gateway: mail
  spec:
    ingress:
    - from:
      - namespaceSelector: {}
        podSelector:
          matchLabels:
            egress.monzo.com/allowed-mail: "true"
      ports:
      - port: 587
        protocol: TCP
    podSelector:
      matchLabels:
        egress.monzo.com/gateway: mail
    policyTypes:
    - Ingress
- apiVersion: tor.k8s.torproject.org/v1alpha2
  kind: OnionService
  metadata:
    name: blog
    namespace: blog
    annotations:
      # The key is already in the cluster. tor serves under no other address.
      precast.dev/onion-address: f7skxoesid6ndhjfn5tug7qcwe7a4w5xpl2f4k7nfiyeptjnzxb6deid.onion
      config.kubernetes.io/index: '0'
      config.kubernetes.io/path: 'onion.yaml'
      internal.config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/package-path: '/WORK/kpt'
      internal.config.kubernetes.io/path: 'onion.yaml'
      internal.config.kubernetes.io/seqindent: 'compact'
      internal.config.kubernetes.io/annotations-migration-resource-id: '9'
      internal.config.kubernetes.io/id: '10'
      config.k8s.io/id: '10'
  spec:
    rules:
    - port:
        number: 80
      backend:
        service:
          name: blog
          port:
            name: http
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: blog-tor-config
    namespace: blog
    annotations:
      config.kubernetes.io/index: "0"
      config.kubernetes.io/path: onionservice_blog.precast.yaml
      internal.config.kubernetes.io/index: "0"
      internal.config.kubernetes.io/package-path: /WORK/kpt
      internal.config.kubernetes.io/path: onionservice_blog.precast.yaml
      precast.dev/owner: OnionService/blog
    labels:
      app.kubernetes.io/managed-by: precast
  data:
    args: start 0 f7skxoesid6ndhjfn5tug7qcwe7a4w5xpl2f4k7nfiyeptjnzxb6deid.onion
    backends: |
      blog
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
      HiddenServiceVersion 3
      HiddenServicePort 80 blog:80
- apiVersion: v1
  kind: ServiceAccount
  metadata:
    name: blog-tor-sa
    namespace: blog
    annotations:
      config.kubernetes.io/index: "1"
      config.kubernetes.io/path: onionservice_blog.precast.yaml
      internal.config.kubernetes.io/index: "1"
      internal.config.kubernetes.io/package-path: /WORK/kpt
      internal.config.kubernetes.io/path: onionservice_blog.precast.yaml
      precast.dev/owner: OnionService/blog
    labels:
      app.kubernetes.io/managed-by: precast
  automountServiceAccountToken: false
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata:
    name: blog-tor-role
    namespace: blog
    annotations:
      config.kubernetes.io/index: "2"
      config.kubernetes.io/path: onionservice_blog.precast.yaml
      internal.config.kubernetes.io/index: "2"
      internal.config.kubernetes.io/package-path: /WORK/kpt
      internal.config.kubernetes.io/path: onionservice_blog.precast.yaml
      precast.dev/owner: OnionService/blog
    labels:
      app.kubernetes.io/managed-by: precast
  rules:
  - apiGroups:
    - tor.k8s.torproject.org
    resourceNames:
    - blog
    resources:
    - onionservices/status
    verbs:
    - patch
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata:
    name: blog-tor-role
    namespace: blog
    annotations:
      config.kubernetes.io/index: "3"
      config.kubernetes.io/path: onionservice_blog.precast.yaml
      internal.config.kubernetes.io/index: "3"
      internal.config.kubernetes.io/package-path: /WORK/kpt
      internal.config.kubernetes.io/path: onionservice_blog.precast.yaml
      precast.dev/owner: OnionService/blog
    labels:
      app.kubernetes.io/managed-by: precast
  roleRef:
    kind: Role
    name: blog-tor-role
    apiGroup: rbac.authorization.k8s.io
  subjects:
  - kind: ServiceAccount
    name: precast-status
    namespace: precast-system
- apiVersion: v1
  kind: Service
  metadata:
    name: blog-tor-svc
    namespace: blog
    annotations:
      config.kubernetes.io/index: "4"
      config.kubernetes.io/path: onionservice_blog.precast.yaml
      internal.config.kubernetes.io/index: "4"
      internal.config.kubernetes.io/package-path: /WORK/kpt
      internal.config.kubernetes.io/path: onionservice_blog.precast.yaml
      precast.dev/owner: OnionService/blog
    labels:
      app.kubernetes.io/managed-by: precast
  spec:
    ports:
    - port: 80
      protocol: TCP
      targetPort: 80
    selector:
      app: blog-tor-svc
      controller: blog
- apiVersion: v1
  kind: Service
  metadata:
    name: blog-tor-metrics-svc
    namespace: blog
    annotations:
      config.kubernetes.io/index: "5"
      config.kubernetes.io/path: onionservice_blog.precast.yaml
      internal.config.kubernetes.io/index: "5"
      internal.config.kubernetes.io/package-path: /WORK/kpt
      internal.config.kubernetes.io/path: onionservice_blog.precast.yaml
      precast.dev/owner: OnionService/blog
    labels:
      app: blog-tor-metrics-svc
      app.kubernetes.io/managed-by: precast
      controller: blog
  spec:
    ports:
    - name: metrics
      port: 9035
      protocol: TCP
      targetPort: 9035
    selector:
      app: blog-tor-svc
      controller: blog
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: blog-tor-daemon
    namespace: blog
    annotations:
      config.kubernetes.io/index: "6"
      config.kubernetes.io/path: onionservice_blog.precast.yaml
      internal.config.kubernetes.io/index: "6"
      internal.config.kubernetes.io/package-path: /WORK/kpt
      internal.config.kubernetes.io/path: onionservice_blog.precast.yaml
      precast.dev/backends: blog:80
      precast.dev/onion-address: f7skxoesid6ndhjfn5tug7qcwe7a4w5xpl2f4k7nfiyeptjnzxb6deid.onion
      precast.dev/owner: OnionService/blog
    labels:
      app.kubernetes.io/managed-by: precast
  spec:
    selector:
      matchLabels:
        app: blog-tor-svc
        controller: blog
    strategy:
      rollingUpdate:
        maxSurge: 0
        maxUnavailable: 100%
      type: RollingUpdate
    template:
      metadata:
        annotations:
          precast.dev/config-hash: ec6e4329260ad491
        labels:
          app: blog-tor-svc
          controller: blog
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
          image: containers.torproject.org/tpo/onion-services/onimages/tor:trixie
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
            requests:
              cpu: 50m
              memory: 128Mi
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
        serviceAccountName: blog-tor-sa
        volumes:
        - name: tor-config
          configMap:
            name: blog-tor-config
        - name: tor-run
          emptyDir:
            medium: Memory
        - name: tor-data
          emptyDir: {}
        - name: tor-key
          secret:
            items:
            - key: privateKeyFile
              path: secret
            secretName: blog-tor-secret
- apiVersion: precast.dev/v1alpha1
  kind: Precast
  metadata:
    name: precast
    annotations:
      config.kubernetes.io/local-config: "true"
      config.kubernetes.io/index: '0'
      config.kubernetes.io/path: 'precast.yaml'
      internal.config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/package-path: '/WORK/kpt'
      internal.config.kubernetes.io/path: 'precast.yaml'
      internal.config.kubernetes.io/seqindent: 'compact'
      internal.config.kubernetes.io/annotations-migration-resource-id: '17'
      internal.config.kubernetes.io/id: '18'
      config.k8s.io/id: '18'
  spec:
    ssm:
      parametersFile: parameters.yaml # without this line, precast reads from AWS
    sealing:
      certificateFile: cert.pem # a demo: replace it with your cluster's
      seed: /precast/seal-seed
- apiVersion: v1
  kind: Secret
  metadata:
    name: database
    namespace: blog
    annotations:
      config.kubernetes.io/local-config: "true"
      precast.dev/added-local-config: "true"
      config.kubernetes.io/index: '0'
      config.kubernetes.io/path: 'secret.yaml'
      internal.config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/package-path: '/WORK/kpt'
      internal.config.kubernetes.io/path: 'secret.yaml'
      internal.config.kubernetes.io/seqindent: 'compact'
      internal.config.kubernetes.io/annotations-migration-resource-id: '18'
      internal.config.kubernetes.io/id: '19'
      config.k8s.io/id: '19'
  stringData:
    DB_PASSWORD: ref+awsssm://blog/db/password
- apiVersion: bitnami.com/v1alpha1
  kind: SealedSecret
  metadata:
    name: database
    namespace: blog
    annotations:
      config.kubernetes.io/index: "0"
      config.kubernetes.io/path: secret_database.precast.yaml
      internal.config.kubernetes.io/index: "0"
      internal.config.kubernetes.io/package-path: /WORK/kpt
      internal.config.kubernetes.io/path: secret_database.precast.yaml
      precast.dev/owner: Secret/database
      precast.dev/sealed-for: blog/database
      precast.dev/source-hash: v1:5b58e0c23314b4d75daf78b527461be016de33eaeed800157f4f2eb7a80784a6
    labels:
      app.kubernetes.io/managed-by: precast
  spec:
    encryptedData:
      DB_PASSWORD: AgAqB1ChHT6jvy38l72PS8OpCu8A8+6yRCxla6sNJnOWOGE3dCYvQ28GTIDO6eGsVg6kY1PjVM3QZZw7ZNoJ3KoTQKVYVZDN8uYLbQuGtUuX9HGjotlOcpkgdFKx96K2lQfg1od5O9RCdCTYxMtil9SDUpCc/FloF7eEqYT7udykPT2mYb2MvBiIc55YTpHIhdqJXIvRdjymdYXd71xAA9kUyf0V2w05qlZ+3ooTI0w2jXy5v7a7T4uIxWZWzelIazANhCLLoiWogzJvFbBSOUPpjesOMGFcGDjg58lTFeFRF5VwJjGqBPpDB3L0zRjhDXUebWqAuxvxdFbxACeCSLrkCJ//aiey1h4HWuttsADImesUt0zlbEWvHtmGw7rXqV4Qmj7XnB2cfbsSble4sT1SIuDkmGL6Zn4KyOs64dD4VL2yo8CBfeaL3CXmNkPpnBzjmoyIx1uZBWmoViugTyiMHUzprFNN6yFdxjOKyRcTZFoO68Jxv0SbEG2YreUOyzhQrZVLYpleNIexnK0F5y5vsgr7zSddxk9C+0YIPOaL+H5xlvzguQyH5BVD0z/IcPCiWvwpJz5QCNkGlJwVXWBufKCVOaxBojSbiQrcDDjCfavU5341STGVP/wXck6QCJOtsBwVk0Z6KkHsp+Qo/hTBkJXeax0np796UvgNyLyQfSjg6eY88TnBb25JVy+vqK7CaOKSfWaWgJXS9rz7tJhM
functionConfig:
  apiVersion: precast.dev/v1alpha1
  kind: Precast
  metadata:
    name: precast
    annotations:
      config.kubernetes.io/local-config: "true"
      config.kubernetes.io/index: '0'
      config.kubernetes.io/path: 'precast.yaml'
      internal.config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/package-path: '/WORK/kpt'
      internal.config.kubernetes.io/path: 'precast.yaml'
      internal.config.kubernetes.io/seqindent: 'compact'
      internal.config.kubernetes.io/annotations-migration-resource-id: '17'
      internal.config.kubernetes.io/id: '18'
      config.k8s.io/id: '18'
  spec:
    ssm:
      parametersFile: parameters.yaml # without this line, precast reads from AWS
    sealing:
      certificateFile: cert.pem # a demo: replace it with your cluster's
      seed: /precast/seal-seed
