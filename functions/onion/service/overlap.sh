#!/bin/sh
# SECONDS ARG...   run start.sh with these arguments, and have tor publish again once the old pod is gone
#
# A backend's old and new pods have one key, and the descriptor that was published
# last counts. If that was the old pod's, no client would find this one for up to two hours.
#
# As in start.sh, no variable has braces.
set -eu
config=/etc/precast/config

if [ "$1" != republish ]; then
  sh "$0" republish "$1" &
  shift
  exec sh "$config/start.sh" "$@"
fi

until sleep 5 && sh "$config/start.sh" ready 2>/dev/null; do :; done
sleep $(($2 + 30))
# No signal makes tor publish, but one more introduction point does. The parent process is tor by now.
printf '\nHiddenServiceNumIntroductionPoints 4\n' >>/run/tor/torrc
kill -HUP $PPID
