apiVersion: v1
kind: Service
metadata: {name: web, namespace: web}
spec:
  ports:
  - {name: http, port: 8080}
  - {name: https, port: 8443}
---
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata:
  name: site
  namespace: web
  annotations:
    precast.dev/onion-address: 25njqamcweflpvkl73j4szahhihoc4xt3ktcgjnpaingr5yhkenl5sid.onion
    precast.dev/private: "false"
spec:
  rules:
  - port: {number: 80}
    backend: {service: {name: web, port: {number: 8080}}}
  template:
    metadata:
      labels: {team: press}
      annotations: {example.com/scrape: "true"}
    resources:
      requests: {cpu: 100m, memory: 1Gi}
    spec:
      nodeSelector: {example.com/pool: edge}
      securityContext:
        runAsNonRoot: true
        runAsUser: 1001
        fsGroup: 1001
        seccompProfile: {type: RuntimeDefault}
      volumes:
      - name: scratch
        emptyDir: {}
      containers:
      - name: reader
        image: busybox:1.36
        command: [sleep, infinity]
        securityContext:
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: tor-run, mountPath: /tor, readOnly: true}
      - name: tor
        imagePullPolicy: Always
        env:
        - {name: TZ, value: UTC}
        livenessProbe: {periodSeconds: 30}
        volumeMounts:
        - {name: scratch, mountPath: /tmp}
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
  args: start 0 25njqamcweflpvkl73j4szahhihoc4xt3ktcgjnpaingr5yhkenl5sid.onion
  backends: |
    web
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
    SocksPort 0
    ControlPort 0
    MetricsPort 0.0.0.0:9035
    MetricsPortPolicy accept 127.0.0.1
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
    precast.dev/onion-address: 25njqamcweflpvkl73j4szahhihoc4xt3ktcgjnpaingr5yhkenl5sid.onion
    precast.dev/owner: OnionService/site
    precast.dev/private: "false"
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
        example.com/scrape: "true"
        precast.dev/config-hash: cc2c282d63bd10a7
      labels:
        app: site-tor-svc
        controller: site
        team: press
    spec:
      automountServiceAccountToken: false
      containers:
      - name: tor
        args:
        - start
        - "0"
        - 25njqamcweflpvkl73j4szahhihoc4xt3ktcgjnpaingr5yhkenl5sid.onion
        command:
        - sh
        - /etc/precast/config/start.sh
        env:
        - name: TZ
          value: UTC
        image: containers.torproject.org/tpo/onion-services/onimages/tor:trixie
        imagePullPolicy: Always
        livenessProbe:
          exec:
            command:
            - sh
            - /etc/precast/config/start.sh
            - unchanged
          periodSeconds: 30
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
          requests:
            cpu: 100m
            memory: 1Gi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsGroup: 65532
          runAsNonRoot: true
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
        - name: scratch
          mountPath: /tmp
      - name: reader
        command:
        - sleep
        - infinity
        image: busybox:1.36
        resources: {}
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
        volumeMounts:
        - name: tor-run
          mountPath: /tor
          readOnly: true
      nodeSelector:
        example.com/pool: edge
      securityContext:
        fsGroup: 1001
        runAsNonRoot: true
        runAsUser: 1001
        seccompProfile:
          type: RuntimeDefault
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
      - name: scratch
        emptyDir: {}
