#!/bin/sh
# start CLIENTS [ADDRESS]   check the mounted keys, find the backends, then become tor
# ready                     succeed once tor has bootstrapped
# unchanged [keys]          succeed while the mounted files, or just the keys, are those in use,
#                           and the backends are being watched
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

# The volume outlives the container, so a revoked key may still be in it.
umask 077
rm -rf "$dir" "$run/log" "$run/backends"
mkdir -p "$dir/authorized_clients" "$run/backends"
: >"$run/watchers"
# Noted before the copying, so that no change can fall in between.
sum_keys >"$run/keys.sum"
sum_config >"$run/config.sum"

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
sh "$etc/config/backends.sh" resolve

# Only tor can tell the key's address, so it first runs without a network.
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

# Progress is logged in the control domain, which is otherwise all but silent.
exec "$@" +Log "[control]notice file $run/log"
