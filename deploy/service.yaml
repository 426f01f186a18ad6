# What every container has in common, on either host.
services:
  any:
    pull_policy: never
    restart: unless-stopped
    init: true
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging: { driver: json-file, options: { max-size: 5m, max-file: "2" } }
    env_file: [{ path: ../.env, required: false }]
    healthcheck: { test: [CMD, gaitloop-health], interval: 10s, timeout: 8s, start_period: 5m }
