#!/bin/sh
# resolve      look each backend up, and write a torrc that has their addresses
# watch HOST   stop tor, the parent process, once that backend has lost its address
#
# Left to itself, tor looks a name up once, under every search domain of the node.
# It would serve an outside host in place of a missing Service, and whichever app
# next gets the address of a deleted one.
#
# As in start.sh, no variable has braces.
set -eu
config=/etc/precast/config run=/run/tor
die() { echo "not starting tor: $*" >&2; exit 1; }
normalize() { tr '[:upper:]' '[:lower:]' | tr -s .; }

# Each ask_ function takes a name with a final dot, which no search domain is added to.
# It prints a line for each address, with the name that any aliases lead to.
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

# coreutils has no resolver, but tor logs the address of a SocksPort, and then stops at a
# log file that it cannot open. It shows only one, so it is asked again until it shows $2.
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

# Sets home to NAMESPACE.svc.DOMAIN., with which the kubelet starts the search list, and domain to DOMAIN.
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
    # As tor does, take the first IPv4 address, or else an IPv6 one.
    address=
    while read -r ip leads_to; do
      address=$ip target=$leads_to
      case $ip in *:*) ;; *) break ;; esac
    done
    [ -n "$address" ] || die "waiting for the Service $1: cluster DNS has no address for $name"
    # CoreDNS's autopath tries the search domains for us, and its answer looks like an ExternalName's.
    if [ "$target" != "$name" ] && [ "$2" != ExternalName ] && answers "kubernetes.default.svc.$home"; then
      die "waiting for the Service $1: autopath found $target; if that is its ExternalName, put it in the input"
    fi
    # An empty answer means something only while this other name has one.
    case $target in *".$domain") witness=kubernetes.default.svc.$domain ;; *) witness=$target ;; esac
    echo "$address $name $witness" >"$run/backends/$1"
    echo "the Service $1 is at $address"
  }
}

with_addresses() (
  set -f
  IFS=' :'
  while IFS= read -r line || [ -n "$line" ]; do
    # shellcheck disable=SC2086 # split into the option, the port, the host and its port
    set -- $line
    if [ $# = 4 ] && [ "$1" = HiddenServicePort ] && [ -f "$run/backends/$3" ]; then
      IFS=' ' read -r address _ <"$run/backends/$3"
      case $address in *:*) address="[$address]" ;; esac
      line="$1 $2 $address:$4"
    fi
    printf '%s\n' "$line"
  done
)

# It takes four answers in a row without the address, or seven empty ones. Those span 30 seconds,
# for which a cache may go on answering for the witness when DNS is down.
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
