#!/bin/sh
# A container's health check. The service's own loop rewrites the file twice a second.
health=$(cat "$GAITLOOP_HEALTH_FILE") || exit 1
pid=${health#*'"pid":'}
pid=${pid%%,*}

silent_for() { [ -z "$(find "$GAITLOOP_HEALTH_FILE" -newermt "-$1 seconds")" ]; }
cpu_used() { cut -d " " -f 14,15 "/proc/$pid/stat"; }
# One that is computing may only be slow, as when numba compiles, and gets longer.
hung() {
  silent_for 30 && before=$(cpu_used) && sleep 3 || return
  silent_for 300 || { silent_for 30 && [ "$(cpu_used)" = "$before" ]; }
}

if silent_for 10; then
  echo "its loop is frozen"
  # Docker restarts what ends, not what is unhealthy. Ending the sensor is for a person to decide.
  if [ "$SERVICE" != sensor ] && hung; then kill -KILL "$pid"; fi
  exit 1
fi
echo "$health"
case $health in *'"state":"ok"'*) exit 0 ;; esac
exit 1
