apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata:
  name: site
  namespace: web
spec:
  rules:
  - port: {number: 80}
    backend: {service: {name: web, port: {number: 8080}}}
  template:
    metadata:
      labels: {app: mine}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: site-tor-config
  namespace: web
  annotations:
    precast.dev/owner: OnionService/site
  labels:
    app.kubernetes.io/managed-by: precast
data:
  args: start 0
  start.sh: |
    set -eu
    export LC_ALL=C
    etc=/etc/precast run=/run/tor
    dir=$run/service
    die() { echo "not starting tor: $*" >&2; exit 1; }
    mounted() { sha256sum "$etc"/*/* 2>/dev/null || :; }
    case $1 in
    ready) case $(cat "$run/log") in *'Bootstrapped 100%'*) exit 0 ;; esac; exit 1 ;;
    unchanged) [ "$(mounted)" = "$(cat "$run/mounted")" ]; exit ;;
    esac
    umask 077
    rm -rf "$dir" "$run/log"
    mkdir -p "$dir/authorized_clients"
    mounted >"$run/mounted"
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
    pin=$(cut -d ' ' -f 3 "$etc/config/args")
    set -- tor --defaults-torrc /dev/null -f "$etc/config/torrc"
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
    exec "$@" +Log "[control]notice file $run/log"
  torrc: |
    DataDirectory /var/lib/tor/data
    Log notice stdout
    SocksPort 0
    ControlPort 0
    MetricsPort 0.0.0.0:9035
    MetricsPortPolicy accept 0.0.0.0/0
    HiddenServiceDir /run/tor/service
    HiddenServiceVersion 3
    HiddenServicePort 80 web:8080
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: site-tor-sa
  namespace: web
  annotations:
    precast.dev/owner: OnionService/site
  labels:
    app.kubernetes.io/managed-by: precast
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: site-tor-role
  namespace: web
  annotations:
    precast.dev/owner: OnionService/site
  labels:
    app.kubernetes.io/managed-by: precast
rules:
- apiGroups:
  - tor.k8s.torproject.org
  resourceNames:
  - site
  resources:
  - onionservices/status
  verbs:
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: site-tor-role
  namespace: web
  annotations:
    precast.dev/owner: OnionService/site
  labels:
    app.kubernetes.io/managed-by: precast
roleRef:
  kind: Role
  name: site-tor-role
  apiGroup: rbac.authorization.k8s.io
subjects:
- kind: ServiceAccount
  name: precast-status
  namespace: precast-system
---
apiVersion: v1
kind: Service
metadata:
  name: site-tor-svc
  namespace: web
  annotations:
    precast.dev/owner: OnionService/site
  labels:
    app.kubernetes.io/managed-by: precast
spec:
  ports:
  - port: 80
    protocol: TCP
    targetPort: 80
  selector:
    app: site-tor-svc
    controller: site
---
apiVersion: v1
kind: Service
metadata:
  name: site-tor-metrics-svc
  namespace: web
  annotations:
    precast.dev/owner: OnionService/site
  labels:
    app: site-tor-metrics-svc
    app.kubernetes.io/managed-by: precast
    controller: site
spec:
  ports:
  - name: metrics
    port: 9035
    protocol: TCP
    targetPort: 9035
  selector:
    app: site-tor-svc
    controller: site
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: site-tor-daemon
  namespace: web
  annotations:
    precast.dev/backends: web:8080
    precast.dev/owner: OnionService/site
  labels:
    app.kubernetes.io/managed-by: precast
spec:
  selector:
    matchLabels:
      app: site-tor-svc
      controller: site
  strategy:
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 100%
    type: RollingUpdate
  template:
    metadata:
      annotations:
        precast.dev/config-hash: 1eab13e89299c615
      labels:
        app: site-tor-svc
        controller: site
    spec:
      automountServiceAccountToken: false
      containers:
      - name: tor
        args:
        - start
        - "0"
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
          timeoutSeconds: 5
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
          timeoutSeconds: 5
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
      serviceAccountName: site-tor-sa
      volumes:
      - name: tor-config
        configMap:
          name: site-tor-config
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
          secretName: site-tor-secret
---
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionBalancedService
metadata: {name: balanced, namespace: web}
spec: {backends: 2}
---
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: Tor
metadata: {name: proxy, namespace: web}
