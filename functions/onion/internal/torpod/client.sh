#!/bin/sh
# Runs a tor that serves no onion: that of a Tor, or of a balanced service's front.
#
# start "NUMBER..." [ARG...]   hash the control passwords, of which these must exist, then become tor
# ready                        succeed once tor has bootstrapped
# unchanged                    succeed while the mounted passwords and torrc files are those in use
#
# Flux substitutes variables in braces, so there are none. Comments and blank
# lines are not rendered.
set -eu
export LC_ALL=C
etc=/etc/precast run=/run/tor
die() { echo "not starting tor: $*" >&2; exit 1; }
# The torrc is left out, since the Deployment replaces the pods in turn when that changes.
mounted() { sha256sum "$etc"/passwords/* "$etc"/includes/* 2>/dev/null || :; }

case $1 in
ready)
  [ -e "$run/ready" ] || case $(cat "$run/log") in *'Bootstrapped 100%'*) ;; *) exit 1 ;; esac
  : >"$run/ready"
  # Each control connection adds a line to the log, which is in memory.
  : >"$run/log"
  exit ;;
unchanged) [ "$(mounted)" = "$(cat "$run/mounted")" ]; exit ;;
esac

# The volume outlives the container, so a revoked password's hash may still be in it.
umask 077
rm -f "$run/ready" "$run/log" "$run/passwords"
mounted >"$run/mounted"
# tor puts a control socket only in a folder that no other user can enter.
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
# Progress is logged in the control domain.
exec tor --defaults-torrc /dev/null -f "$etc/config/torrc" "$@" +Log "[control]notice file $run/log"
