#!/bin/sh
# A container's health check. The service's own loop rewrites the file twice a second.
health=$(cat "$GAITLOOP_HEALTH_FILE") || exit 1
silent_for() { [ -z "$(find "$GAITLOOP_HEALTH_FILE" -newermt "-$1 seconds")" ]; }

case $health in
  *'"state":"ok"'*) ;;
  *) echo "$health"; exit 1 ;;
esac
if silent_for 10; then
  echo "its loop is frozen"
  # Docker restarts what ends, not what is unhealthy. Ending the sensor is for a person to decide.
  # The second look is in case the clock was just set.
  if [ "$SERVICE" != sensor ] && silent_for 30 && sleep 2 && silent_for 30; then
    kill -KILL "$(echo "$health" | sed 's/.*"pid":\([0-9]*\).*/\1/')"
  fi
  exit 1
fi
echo "$health"
