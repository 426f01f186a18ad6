#!/bin/sh
# Starts Redis on a socket in the run folder and, given keys and an address, on a TLS port too.
set -eu
umask 077
run=$GAITLOOP_RUN_DIR
data=$1
mkdir -p "$data"

cat >"$run/redis.conf" <<CONF
port 0
unixsocket "$run/redis.sock"
dir "$data"
appendonly yes
save ""
maxmemory 512mb
CONF

if [ "${GAITLOOP_LINK_LISTEN:-}" ]; then
  : "${GAITLOOP_LINK_REDIS_PASSWORD:?an outside address needs keys: run gaitloop keys}"
  echo "$GAITLOOP_LINK_REDIS_CERTIFICATE" | base64 -d >"$run/redis.crt"
  echo "$GAITLOOP_LINK_REDIS_TLS_KEY" | base64 -d >"$run/redis.key"
  cat >>"$run/redis.conf" <<CONF
bind $GAITLOOP_LINK_LISTEN
tls-port $((${GAITLOOP_LINK_PORT:-8751} + 2))
tls-cert-file "$run/redis.crt"
tls-key-file "$run/redis.key"
tls-auth-clients no
user trainer on >$GAITLOOP_LINK_REDIS_TRAINER_PASSWORD ~gaitloop:jobs ~gaitloop:results +@stream +multi +exec +ping
CONF
fi
if [ "${GAITLOOP_LINK_REDIS_PASSWORD:-}" ]; then
  echo "requirepass $GAITLOOP_LINK_REDIS_PASSWORD" >>"$run/redis.conf"
fi
exec redis-server "$run/redis.conf"
