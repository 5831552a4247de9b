apiVersion: tor.k8s.torproject.org/v1alpha2
kind: Tor
metadata:
  name: proxy
  namespace: crawl
spec:
  replicas: 2
  client:
    socks: {enable: true, flags: [IsolateDestAddr, IsolateDestPort], policy: [accept 10.0.0.0/8]}
    dns: {enable: true}
    httptunnel: {enable: true, port: 3128}
    natd: {enable: true, address: [127.0.0.1]}
    trans: {enable: true, address: [127.0.0.1]}
  control:
    enable: true
    secretRef:
    - {name: operators, key: alice}
    - {name: operators, key: bob, optional: true}
  metrics: {enable: true, port: 9100}
  serviceMonitor: true
  config: |
    StrictNodes 1
  configMapKeyRef:
  - {name: torrc-parts, key: circuits}
  extraArgs: [--NumEntryGuards, "2"]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: proxy-tor-config
  namespace: crawl
  annotations:
    precast.dev/owner: Tor/proxy
  labels:
    app.kubernetes.io/managed-by: precast
data:
  client.sh: |
    set -eu
    export LC_ALL=C
    etc=/etc/precast run=/run/tor
    die() { echo "not starting tor: $*" >&2; exit 1; }
    mounted() { sha256sum "$etc"/passwords/* "$etc"/includes/* 2>/dev/null || :; }
    case $1 in
    ready)
      [ -e "$run/ready" ] || case $(cat "$run/log") in *'Bootstrapped 100%'*) ;; *) exit 1 ;; esac
      : >"$run/ready"
      : >"$run/log"
      exit ;;
    unchanged) [ "$(mounted)" = "$(cat "$run/mounted")" ]; exit ;;
    esac
    umask 077
    rm -f "$run/ready" "$run/log" "$run/passwords"
    mounted >"$run/mounted"
    mkdir -p "$run/control"
    for number in $2; do
      [ -e "$etc/passwords/$number" ] || die "the Secret or entry of control password $number is missing"
    done
    for file in "$etc"/passwords/*; do
      [ -e "$file" ] || continue
      password=$(cat "$file")
      [ -n "$password" ] || die "control password $(basename "$file") is empty"
      hash=$(tor --quiet --hash-password "$password")
      echo "HashedControlPassword $hash" >>"$run/passwords"
    done
    [ ! -d "$etc/passwords" ] || [ -s "$run/passwords" ] || die "the control port has no password"
    shift 2
    exec tor --defaults-torrc /dev/null -f "$etc/config/torrc" "$@" +Log "[control]notice file $run/log"
  torrc: |
    DataDirectory /var/lib/tor/data
    Log notice stdout
    MaxMemInQueues 256 MB
    MetricsPortPolicy accept *
    ControlPort 0.0.0.0:9051
    ControlPort [::]:9051
    MetricsPort 0.0.0.0:9100
    DNSPort 0.0.0.0:53
    DNSPort [::]:53
    HTTPTunnelPort 0.0.0.0:3128
    HTTPTunnelPort [::]:3128
    NATDPort 127.0.0.1:8082
    SocksPort 0.0.0.0:9050 IsolateDestAddr IsolateDestPort
    SocksPort [::]:9050 IsolateDestAddr IsolateDestPort
    TransPort 127.0.0.1:8081
    SocksPolicy accept 10.0.0.0/8,reject *
    %include /run/tor/passwords
    StrictNodes 1

    %include /etc/precast/includes
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: proxy-tor-sa
  namespace: crawl
  annotations:
    precast.dev/owner: Tor/proxy
  labels:
    app.kubernetes.io/managed-by: precast
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: proxy-tor-role
  namespace: crawl
  annotations:
    precast.dev/owner: Tor/proxy
  labels:
    app.kubernetes.io/managed-by: precast
rules:
- apiGroups:
  - tor.k8s.torproject.org
  resourceNames:
  - proxy
  resources:
  - tors/status
  verbs:
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: proxy-tor-role
  namespace: crawl
  annotations:
    precast.dev/owner: Tor/proxy
  labels:
    app.kubernetes.io/managed-by: precast
roleRef:
  kind: Role
  name: proxy-tor-role
  apiGroup: rbac.authorization.k8s.io
subjects:
- kind: ServiceAccount
  name: precast-status
  namespace: precast-system
---
apiVersion: v1
kind: Service
metadata:
  name: proxy-tor-svc
  namespace: crawl
  annotations:
    precast.dev/owner: Tor/proxy
  labels:
    app.kubernetes.io/managed-by: precast
spec:
  ports:
  - name: control
    port: 9051
    protocol: TCP
    targetPort: 9051
  - name: metrics
    port: 9100
    protocol: TCP
    targetPort: 9100
  - name: dns
    port: 53
    protocol: UDP
    targetPort: 53
  - name: httptunnel
    port: 3128
    protocol: TCP
    targetPort: 3128
  - name: natd
    port: 8082
    protocol: TCP
    targetPort: 8082
  - name: socks
    port: 9050
    protocol: TCP
    targetPort: 9050
  - name: trans
    port: 8081
    protocol: TCP
    targetPort: 8081
  selector:
    app: proxy-tor-svc
    controller: proxy
---
apiVersion: v1
kind: Service
metadata:
  name: proxy-tor-metrics-svc
  namespace: crawl
  annotations:
    precast.dev/owner: Tor/proxy
  labels:
    app: proxy-tor-metrics-svc
    app.kubernetes.io/managed-by: precast
    controller: proxy
spec:
  ports:
  - name: metrics
    port: 9035
    protocol: TCP
    targetPort: 9100
  selector:
    app: proxy-tor-svc
    controller: proxy
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: proxy-tor-daemon
  namespace: crawl
  annotations:
    precast.dev/owner: Tor/proxy
  labels:
    app.kubernetes.io/managed-by: precast
spec:
  replicas: 2
  selector:
    matchLabels:
      app: proxy-tor-svc
      controller: proxy
  strategy: {}
  template:
    metadata:
      annotations:
        precast.dev/config-hash: 7ab85a4cc848d9cb
      labels:
        app: proxy-tor-svc
        controller: proxy
    spec:
      automountServiceAccountToken: false
      containers:
      - name: tor
        args:
        - start
        - "0"
        - --NumEntryGuards
        - "2"
        command:
        - sh
        - /etc/precast/config/client.sh
        image: containers.torproject.org/tpo/onion-services/onimages/tor:trixie
        livenessProbe:
          exec:
            command:
            - sh
            - /etc/precast/config/client.sh
            - unchanged
          timeoutSeconds: 30
        ports:
        - name: control
          containerPort: 9051
          protocol: TCP
        - name: metrics
          containerPort: 9100
          protocol: TCP
        - name: dns
          containerPort: 53
          protocol: UDP
        - name: httptunnel
          containerPort: 3128
          protocol: TCP
        - name: natd
          containerPort: 8082
          protocol: TCP
        - name: socks
          containerPort: 9050
          protocol: TCP
        - name: trans
          containerPort: 8081
          protocol: TCP
        readinessProbe:
          exec:
            command:
            - sh
            - /etc/precast/config/client.sh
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
        - name: tor-passwords
          mountPath: /etc/precast/passwords
          readOnly: true
        - name: tor-includes
          mountPath: /etc/precast/includes
          readOnly: true
      securityContext:
        sysctls:
        - name: net.ipv4.ip_unprivileged_port_start
          value: "53"
      serviceAccountName: proxy-tor-sa
      volumes:
      - name: tor-config
        configMap:
          name: proxy-tor-config
      - name: tor-run
        emptyDir:
          medium: Memory
      - name: tor-data
        emptyDir: {}
      - name: tor-passwords
        projected:
          sources:
          - secret:
              name: operators
              items:
              - key: alice
                path: "0"
              optional: true
          - secret:
              name: operators
              items:
              - key: bob
                path: "1"
              optional: true
      - name: tor-includes
        projected:
          sources:
          - configMap:
              name: torrc-parts
              items:
              - key: circuits
                path: 0000.conf
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: proxy-tor-metrics-svc
  namespace: crawl
  annotations:
    precast.dev/owner: Tor/proxy
  labels:
    app: proxy-tor-metrics-svc
    app.kubernetes.io/managed-by: precast
    controller: proxy
spec:
  endpoints:
  - path: /metrics
    port: metrics
  namespaceSelector:
    matchNames:
    - crawl
  selector:
    matchLabels:
      app: proxy-tor-metrics-svc
      controller: proxy
