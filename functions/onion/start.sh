#!/bin/sh
# start CLIENTS [ADDRESS]   check the mounted keys, then become tor
# ready                     succeed once tor has bootstrapped
# unchanged                 succeed while the mounted files are those in use
#
# Left to itself, tor makes a new identity when it cannot read its key, and
# serves everyone when it cannot read its clients' keys.
#
# Flux substitutes variables in braces, so there are none. Comments and blank
# lines are not rendered.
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

# The volume outlives the container, so a revoked key may still be in it.
umask 077
rm -rf "$dir" "$run/log"
mkdir -p "$dir/authorized_clients"
# Noted before the copying, so that no change can fall in between.
mounted >"$run/mounted"

# If only half of an update was applied, a public pod could get a private torrc.
[ "$*" = "$(cat "$etc/config/args")" ] || die "the ConfigMap is from another render than the pod"

key=$dir/hs_ed25519_secret_key
cat "$etc/key/secret" >"$key" || :
[ "$(($(wc -c <"$key"))) $(head -c 32 "$key" | tr '.\0' '?.')" = '96 == ed25519v1-secret: type0 ==...' ] ||
  die "the key is not an hs_ed25519_secret_key file"

i=0
while [ "$i" -lt "$2" ]; do
  # Of a client's entries the first counts: authKey sorts before publicKey.
  for file in "$etc/clients/$i".*; do break; done
  line=$(tr -d ' \t\r\n' <"$file") || :
  case $line in *:*) ;; *) line=descriptor:x25519:$line ;; esac
  expr "$line" : 'descriptor:x25519:[A-Za-z2-7]\{52\}$' >/dev/null ||
    die "the key of authorizedClients[$i] is missing or malformed"
  echo "$line" >"$dir/authorized_clients/client-$i.auth"
  i=$((i + 1))
done
[ ! -e "$etc/config/ob_config" ] || cp "$etc/config/ob_config" "$dir"

# Only tor can tell the key's address, so it first runs without a network.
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

# Progress is logged in the control domain, which is otherwise all but silent.
exec "$@" +Log "[control]notice file $run/log"
