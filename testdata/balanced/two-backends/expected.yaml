apiVersion: v1
kind: Service
metadata:
  name: web
  namespace: shop
spec:
  ports:
  - {name: http, port: 8080}
---
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionBalancedService
metadata:
  name: shop
  namespace: shop
  labels: {team: sales}
  annotations:
    precast.dev/onion-address: 3j4vrtg3ile2cwhbqshv2twuwbnofskg3pbnplz2lh7a2qfzhelvxuad.onion
    precast.dev/backend-addresses: >-
      h7y66exzi7jwzlbvbyh7l2aypsthgbzbx7ep66sbqyeqfhedwy7cipid.onion,
      2zytg4ahg5zihg3ibvjkpbvikh3w36l3nky2cs4gobfqxinbh2wpnuqd.onion
spec:
  backends: 2
  template:
    spec:
      rules:
      - port: {number: 80}
        backend: {service: {name: web, port: {name: http}}}
      template:
        spec:
          nodeSelector: {pool: edge}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop-tor-config
  namespace: shop
  annotations:
    precast.dev/owner: OnionBalancedService/shop
  labels:
    app.kubernetes.io/managed-by: precast
    team: sales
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
  config.yaml: |
    status-socket-location: /run/tor/onionbalance
    services:
    - key: /dev/stdin
      instances:
      - name: shop-tor-obb-1
        address: h7y66exzi7jwzlbvbyh7l2aypsthgbzbx7ep66sbqyeqfhedwy7cipid.onion
      - name: shop-tor-obb-2
        address: 2zytg4ahg5zihg3ibvjkpbvikh3w36l3nky2cs4gobfqxinbh2wpnuqd.onion
  front.py: |
    import json
    import os
    import socket
    import sys
    import time
    ETC = "/etc/precast"
    CONTROL_SOCKET = "/run/tor/control/socket"
    STATUS_SOCKET = "/run/tor/onionbalance"
    def status():
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(STATUS_SOCKET)
            return json.load(connection.makefile())["services"][0]
    if sys.argv[1] == "ready":
        sys.exit(not os.path.exists(STATUS_SOCKET) or not status()["publishAttemptFirstDescriptor"])
    if sys.argv[1] == "alive":
        sys.exit(os.path.exists(STATUS_SOCKET) and not status())
    import random
    import stem.control
    from onionbalance import manager
    from onionbalance.hs_v3 import descriptor, params, tor_ed25519
    from stem.client.datatype import LinkByFingerprint
    from stem.descriptor.hidden_service import HiddenServiceDescriptorV3
    def check_key(key, pin):
        try:
            public = tor_ed25519.load_tor_key_from_disk(key).public_key().public_bytes()
        except ValueError:
            sys.exit("not starting Onionbalance: the key is not an hs_ed25519_secret_key file")
        address = HiddenServiceDescriptorV3.address_from_identity_key(public)
        if address != pin:
            sys.exit(f"not starting Onionbalance: the key is for {address}, but {pin} is pinned")
    def wait_for_tor():
        print("waiting for tor to bootstrap", flush=True)
        while True:
            try:
                tor = stem.control.Controller.from_socket_file(CONTROL_SOCKET)
                break
            except stem.SocketError:
                time.sleep(1)
        tor.authenticate()
        while "PROGRESS=100" not in tor.get_info("status/bootstrap-phase"):
            time.sleep(1)
        return tor
    def exit_with_tor(_, state, __):
        if state == stem.control.State.CLOSED:
            os.write(2, b"tor has stopped\n")
            os._exit(1)
    def relay_of(point):
        return next(link.fingerprint for link in point.link_specifiers if isinstance(link, LinkByFingerprint))
    def choose_on_different_relays(backends, count):
        chosen = {}
        for points in backends.intro_points * params.N_INTROS_PER_INSTANCE:
            free = [point for point in points if relay_of(point) not in chosen]
            if free:
                point = random.choice(free)
                chosen[relay_of(point)] = point
        return random.sample(list(chosen.values()), min(count, len(chosen)))
    if os.path.exists(STATUS_SOCKET):
        os.remove(STATUS_SOCKET)
    with open(ETC + "/key/secret", "rb") as file:
        key = file.read()
    check_key(key, sys.argv[2])
    memory = os.memfd_create("key")
    os.write(memory, key)
    os.dup2(memory, 0)
    tor = wait_for_tor()
    tor.add_status_listener(exit_with_tor)
    params.INITIAL_CALLBACK_DELAY = 10
    params.FETCH_DESCRIPTOR_FREQUENCY = 30
    params.PUBLISH_DESCRIPTOR_CHECK_FREQUENCY = 15
    descriptor.IntroductionPointSetV3.choose = choose_on_different_relays
    sys.argv[1:] = ["--config", ETC + "/config/config.yaml", "--socket", CONTROL_SOCKET]
    if tor.get_conf("TestingTorNetwork") == "1":
        sys.argv.append("--is-testnet")
    manager.main()
  torrc: |
    DataDirectory /var/lib/tor/data
    Log notice stdout
    MaxMemInQueues 256 MB
    SocksPort 0
    MetricsPort 0.0.0.0:9035
    MetricsPortPolicy accept 127.0.0.1
    ControlSocket /run/tor/control/socket
    CookieAuthentication 1
    CookieAuthFile /run/tor/control/cookie
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: shop-tor-sa
  namespace: shop
  annotations:
    precast.dev/owner: OnionBalancedService/shop
  labels:
    app.kubernetes.io/managed-by: precast
    team: sales
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: shop-tor-role
  namespace: shop
  annotations:
    precast.dev/owner: OnionBalancedService/shop
  labels:
    app.kubernetes.io/managed-by: precast
    team: sales
rules:
- apiGroups:
  - tor.k8s.torproject.org
  resourceNames:
  - shop
  resources:
  - onionbalancedservices/status
  verbs:
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: shop-tor-role
  namespace: shop
  annotations:
    precast.dev/owner: OnionBalancedService/shop
  labels:
    app.kubernetes.io/managed-by: precast
    team: sales
roleRef:
  kind: Role
  name: shop-tor-role
  apiGroup: rbac.authorization.k8s.io
subjects:
- kind: ServiceAccount
  name: precast-status
  namespace: precast-system
---
apiVersion: v1
kind: Service
metadata:
  name: shop-tor-svc
  namespace: shop
  annotations:
    precast.dev/owner: OnionBalancedService/shop
  labels:
    app.kubernetes.io/managed-by: precast
    team: sales
spec:
  ports:
  - port: 80
    protocol: TCP
    targetPort: 80
  selector:
    app: shop-tor-svc
    controller: shop
---
apiVersion: v1
kind: Service
metadata:
  name: shop-tor-metrics-svc
  namespace: shop
  annotations:
    precast.dev/owner: OnionBalancedService/shop
  labels:
    app: shop-tor-metrics-svc
    app.kubernetes.io/managed-by: precast
    controller: shop
    team: sales
spec:
  ports:
  - name: metrics
    port: 9035
    protocol: TCP
    targetPort: 9035
  selector:
    app: shop-tor-svc
    controller: shop
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop-tor-daemon
  namespace: shop
  annotations:
    precast.dev/onion-address: 3j4vrtg3ile2cwhbqshv2twuwbnofskg3pbnplz2lh7a2qfzhelvxuad.onion
    precast.dev/owner: OnionBalancedService/shop
  labels:
    app.kubernetes.io/managed-by: precast
    team: sales
spec:
  selector:
    matchLabels:
      app: shop-tor-svc
      controller: shop
  strategy: {}
  template:
    metadata:
      annotations:
        precast.dev/config-hash: 6cc9fe1233e65c12
      labels:
        app: shop-tor-svc
        controller: shop
    spec:
      automountServiceAccountToken: false
      containers:
      - name: tor
        args:
        - start
        - ""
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
        - name: metrics
          containerPort: 9035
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
      - name: onionbalance
        args:
        - start
        - 3j4vrtg3ile2cwhbqshv2twuwbnofskg3pbnplz2lh7a2qfzhelvxuad.onion
        command:
        - python3
        - -I
        - /etc/precast/config/front.py
        image: registry.example.com/onionbalance:0.2.2
        livenessProbe:
          exec:
            command:
            - python3
            - -I
            - /etc/precast/config/front.py
            - alive
          timeoutSeconds: 30
        readinessProbe:
          exec:
            command:
            - python3
            - -I
            - /etc/precast/config/front.py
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
      serviceAccountName: shop-tor-sa
      volumes:
      - name: tor-config
        configMap:
          name: shop-tor-config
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
          secretName: shop-tor-secret
---
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata:
  name: shop-tor-obb-1
  namespace: shop
  annotations:
    precast.dev/onion-address: h7y66exzi7jwzlbvbyh7l2aypsthgbzbx7ep66sbqyeqfhedwy7cipid.onion
    precast.dev/overlap-seconds: "120"
    precast.dev/owner: OnionBalancedService/shop
    precast.dev/private: "false"
  labels:
    app.kubernetes.io/managed-by: precast
    team: sales
spec:
  masterOnionAddress: 3j4vrtg3ile2cwhbqshv2twuwbnofskg3pbnplz2lh7a2qfzhelvxuad.onion
  rules:
  - backend:
      service:
        name: web
        port:
          name: http
    port:
      number: 80
  template:
    spec:
      nodeSelector:
        pool: edge
  version: 3
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop-tor-obb-1-tor-config
  namespace: shop
  annotations:
    precast.dev/owner: OnionService/shop-tor-obb-1
  labels:
    app.kubernetes.io/managed-by: precast
    team: sales
data:
  args: start 0 h7y66exzi7jwzlbvbyh7l2aypsthgbzbx7ep66sbqyeqfhedwy7cipid.onion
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
  ob_config: |
    MasterOnionAddress 3j4vrtg3ile2cwhbqshv2twuwbnofskg3pbnplz2lh7a2qfzhelvxuad.onion
  overlap.sh: |
    set -eu
    config=/etc/precast/config
    if [ "$1" != republish ]; then
      sh "$0" republish "$1" &
      shift
      exec sh "$config/start.sh" "$@"
    fi
    until sleep 5 && sh "$config/start.sh" ready 2>/dev/null; do :; done
    sleep $(($2 + 30))
    printf '\nHiddenServiceNumIntroductionPoints 4\n' >>/run/tor/torrc
    kill -HUP $PPID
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
    MetricsPortPolicy accept 127.0.0.1
    HiddenServiceDir /run/tor/service
    HiddenServiceOnionbalanceInstance 1
    HiddenServiceVersion 3
    HiddenServicePort 80 web:8080
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: shop-tor-obb-1-tor-sa
  namespace: shop
  annotations:
    precast.dev/owner: OnionService/shop-tor-obb-1
  labels:
    app.kubernetes.io/managed-by: precast
    team: sales
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: shop-tor-obb-1-tor-role
  namespace: shop
  annotations:
    precast.dev/owner: OnionService/shop-tor-obb-1
  labels:
    app.kubernetes.io/managed-by: precast
    team: sales
rules:
- apiGroups:
  - tor.k8s.torproject.org
  resourceNames:
  - shop-tor-obb-1
  resources:
  - onionservices/status
  verbs:
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: shop-tor-obb-1-tor-role
  namespace: shop
  annotations:
    precast.dev/owner: OnionService/shop-tor-obb-1
  labels:
    app.kubernetes.io/managed-by: precast
    team: sales
roleRef:
  kind: Role
  name: shop-tor-obb-1-tor-role
  apiGroup: rbac.authorization.k8s.io
subjects:
- kind: ServiceAccount
  name: precast-status
  namespace: precast-system
---
apiVersion: v1
kind: Service
metadata:
  name: shop-tor-obb-1-tor-svc
  namespace: shop
  annotations:
    precast.dev/owner: OnionService/shop-tor-obb-1
  labels:
    app.kubernetes.io/managed-by: precast
    team: sales
spec:
  ports:
  - port: 80
    protocol: TCP
    targetPort: 80
  selector:
    app: shop-tor-obb-1-tor-svc
    controller: shop-tor-obb-1
---
apiVersion: v1
kind: Service
metadata:
  name: shop-tor-obb-1-tor-metrics-svc
  namespace: shop
  annotations:
    precast.dev/owner: OnionService/shop-tor-obb-1
  labels:
    app: shop-tor-obb-1-tor-metrics-svc
    app.kubernetes.io/managed-by: precast
    controller: shop-tor-obb-1
    team: sales
spec:
  ports:
  - name: metrics
    port: 9035
    protocol: TCP
    targetPort: 9035
  selector:
    app: shop-tor-obb-1-tor-svc
    controller: shop-tor-obb-1
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop-tor-obb-1-tor-daemon
  namespace: shop
  annotations:
    precast.dev/backends: web:8080
    precast.dev/onion-address: h7y66exzi7jwzlbvbyh7l2aypsthgbzbx7ep66sbqyeqfhedwy7cipid.onion
    precast.dev/owner: OnionService/shop-tor-obb-1
    precast.dev/private: "false"
  labels:
    app.kubernetes.io/managed-by: precast
    team: sales
spec:
  minReadySeconds: 120
  progressDeadlineSeconds: 720
  selector:
    matchLabels:
      app: shop-tor-obb-1-tor-svc
      controller: shop-tor-obb-1
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
    type: RollingUpdate
  template:
    metadata:
      annotations:
        precast.dev/config-hash: 2150f7fbb9ba97e1
      labels:
        app: shop-tor-obb-1-tor-svc
        controller: shop-tor-obb-1
    spec:
      automountServiceAccountToken: false
      containers:
      - name: tor
        args:
        - start
        - "0"
        - h7y66exzi7jwzlbvbyh7l2aypsthgbzbx7ep66sbqyeqfhedwy7cipid.onion
        command:
        - sh
        - /etc/precast/config/overlap.sh
        - "120"
        image: containers.torproject.org/tpo/onion-services/onimages/tor:trixie
        livenessProbe:
          exec:
            command:
            - sh
            - /etc/precast/config/start.sh
            - unchanged
            - keys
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
      nodeSelector:
        pool: edge
      serviceAccountName: shop-tor-obb-1-tor-sa
      volumes:
      - name: tor-config
        configMap:
          name: shop-tor-obb-1-tor-config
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
          secretName: shop-tor-obb-1-tor-secret
---
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata:
  name: shop-tor-obb-2
  namespace: shop
  annotations:
    precast.dev/onion-address: 2zytg4ahg5zihg3ibvjkpbvikh3w36l3nky2cs4gobfqxinbh2wpnuqd.onion
    precast.dev/overlap-seconds: "240"
    precast.dev/owner: OnionBalancedService/shop
    precast.dev/private: "false"
  labels:
    app.kubernetes.io/managed-by: precast
    team: sales
spec:
  masterOnionAddress: 3j4vrtg3ile2cwhbqshv2twuwbnofskg3pbnplz2lh7a2qfzhelvxuad.onion
  rules:
  - backend:
      service:
        name: web
        port:
          name: http
    port:
      number: 80
  template:
    spec:
      nodeSelector:
        pool: edge
  version: 3
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop-tor-obb-2-tor-config
  namespace: shop
  annotations:
    precast.dev/owner: OnionService/shop-tor-obb-2
  labels:
    app.kubernetes.io/managed-by: precast
    team: sales
data:
  args: start 0 2zytg4ahg5zihg3ibvjkpbvikh3w36l3nky2cs4gobfqxinbh2wpnuqd.onion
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
  ob_config: |
    MasterOnionAddress 3j4vrtg3ile2cwhbqshv2twuwbnofskg3pbnplz2lh7a2qfzhelvxuad.onion
  overlap.sh: |
    set -eu
    config=/etc/precast/config
    if [ "$1" != republish ]; then
      sh "$0" republish "$1" &
      shift
      exec sh "$config/start.sh" "$@"
    fi
    until sleep 5 && sh "$config/start.sh" ready 2>/dev/null; do :; done
    sleep $(($2 + 30))
    printf '\nHiddenServiceNumIntroductionPoints 4\n' >>/run/tor/torrc
    kill -HUP $PPID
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
    MetricsPortPolicy accept 127.0.0.1
    HiddenServiceDir /run/tor/service
    HiddenServiceOnionbalanceInstance 1
    HiddenServiceVersion 3
    HiddenServicePort 80 web:8080
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: shop-tor-obb-2-tor-sa
  namespace: shop
  annotations:
    precast.dev/owner: OnionService/shop-tor-obb-2
  labels:
    app.kubernetes.io/managed-by: precast
    team: sales
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: shop-tor-obb-2-tor-role
  namespace: shop
  annotations:
    precast.dev/owner: OnionService/shop-tor-obb-2
  labels:
    app.kubernetes.io/managed-by: precast
    team: sales
rules:
- apiGroups:
  - tor.k8s.torproject.org
  resourceNames:
  - shop-tor-obb-2
  resources:
  - onionservices/status
  verbs:
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: shop-tor-obb-2-tor-role
  namespace: shop
  annotations:
    precast.dev/owner: OnionService/shop-tor-obb-2
  labels:
    app.kubernetes.io/managed-by: precast
    team: sales
roleRef:
  kind: Role
  name: shop-tor-obb-2-tor-role
  apiGroup: rbac.authorization.k8s.io
subjects:
- kind: ServiceAccount
  name: precast-status
  namespace: precast-system
---
apiVersion: v1
kind: Service
metadata:
  name: shop-tor-obb-2-tor-svc
  namespace: shop
  annotations:
    precast.dev/owner: OnionService/shop-tor-obb-2
  labels:
    app.kubernetes.io/managed-by: precast
    team: sales
spec:
  ports:
  - port: 80
    protocol: TCP
    targetPort: 80
  selector:
    app: shop-tor-obb-2-tor-svc
    controller: shop-tor-obb-2
---
apiVersion: v1
kind: Service
metadata:
  name: shop-tor-obb-2-tor-metrics-svc
  namespace: shop
  annotations:
    precast.dev/owner: OnionService/shop-tor-obb-2
  labels:
    app: shop-tor-obb-2-tor-metrics-svc
    app.kubernetes.io/managed-by: precast
    controller: shop-tor-obb-2
    team: sales
spec:
  ports:
  - name: metrics
    port: 9035
    protocol: TCP
    targetPort: 9035
  selector:
    app: shop-tor-obb-2-tor-svc
    controller: shop-tor-obb-2
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop-tor-obb-2-tor-daemon
  namespace: shop
  annotations:
    precast.dev/backends: web:8080
    precast.dev/onion-address: 2zytg4ahg5zihg3ibvjkpbvikh3w36l3nky2cs4gobfqxinbh2wpnuqd.onion
    precast.dev/owner: OnionService/shop-tor-obb-2
    precast.dev/private: "false"
  labels:
    app.kubernetes.io/managed-by: precast
    team: sales
spec:
  minReadySeconds: 240
  progressDeadlineSeconds: 840
  selector:
    matchLabels:
      app: shop-tor-obb-2-tor-svc
      controller: shop-tor-obb-2
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
    type: RollingUpdate
  template:
    metadata:
      annotations:
        precast.dev/config-hash: 1d0d00475a441939
      labels:
        app: shop-tor-obb-2-tor-svc
        controller: shop-tor-obb-2
    spec:
      automountServiceAccountToken: false
      containers:
      - name: tor
        args:
        - start
        - "0"
        - 2zytg4ahg5zihg3ibvjkpbvikh3w36l3nky2cs4gobfqxinbh2wpnuqd.onion
        command:
        - sh
        - /etc/precast/config/overlap.sh
        - "240"
        image: containers.torproject.org/tpo/onion-services/onimages/tor:trixie
        livenessProbe:
          exec:
            command:
            - sh
            - /etc/precast/config/start.sh
            - unchanged
            - keys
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
      nodeSelector:
        pool: edge
      serviceAccountName: shop-tor-obb-2-tor-sa
      volumes:
      - name: tor-config
        configMap:
          name: shop-tor-obb-2-tor-config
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
          secretName: shop-tor-obb-2-tor-secret
