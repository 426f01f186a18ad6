# The whole system on one machine, with a simulated wearer. Settings go in .env: see docs/lab.md.
name: gaitloop

x-on-the-leg: &on-the-leg
  extends: { file: deploy/service.yaml, service: any }
  image: gaitloop-edge:${GAITLOOP_TAG:-local}
  volumes: ["run:/run/gaitloop", "cache:/cache", "data:/data"]
  cpu_shares: 256
  # Compose ends services in the reverse order: the sensor first, the broker and Redis last.
  depends_on: [recorder]

x-without-network: &without-network
  <<: *on-the-leg
  network_mode: none

services:
  sensor:
    <<: *without-network
    image: gaitloop-tools:${GAITLOOP_TAG:-local}
    environment: { SERVICE: sensor }
    cpu_shares: 1024
    depends_on: [controller, predictor, backward-estimator, irl-tuner]

  controller:
    <<: *without-network
    environment: { SERVICE: controller }
    cpu_shares: 1024
    volumes: ["run:/run/gaitloop", "cache:/cache", "data:/data:ro"]

  predictor:
    <<: *without-network
    environment: { SERVICE: predictor }
    cpu_shares: 512
    volumes: ["run:/run/gaitloop", "cache:/cache", "data:/data:ro"]

  backward-estimator:
    <<: *without-network
    environment: { SERVICE: backward-estimator }

  irl-tuner:
    <<: *without-network
    image: gaitloop-tools:${GAITLOOP_TAG:-local}
    environment: { SERVICE: irl-tuner }

  cl-trainer:
    <<: *without-network
    image: gaitloop-trainer:${GAITLOOP_TAG:-local}
    build: { context: ., dockerfile: deploy/Dockerfile, args: { IMAGE: trainer, TORCH_INDEX } }
    environment: { SERVICE: cl-trainer }
    volumes: ["run:/run/gaitloop", "cache:/cache"]

  recorder:
    <<: *without-network
    environment: { SERVICE: recorder }
    depends_on: [broker, redis]

  console:
    <<: *on-the-leg
    image: gaitloop-tools:${GAITLOOP_TAG:-local}
    build: { context: ., dockerfile: deploy/Dockerfile, args: { IMAGE: tools } }
    environment:
      SERVICE: console
      GAITLOOP_CONSOLE_TOKEN_FILE: /cache/console.token
      GAITLOOP_CONSOLE_HOST: 0.0.0.0
      GAITLOOP_CONSOLE_PUBLISHED_ON_LOOPBACK: "true"
    ports: ["127.0.0.1:${GAITLOOP_CONSOLE_PORT:-8750}:${GAITLOOP_CONSOLE_PORT:-8750}"]
    cpu_shares: 512

  broker:
    <<: *without-network
    build: { context: ., dockerfile: deploy/Dockerfile, args: { IMAGE: edge } }
    environment: { SERVICE: broker }
    volumes: ["run:/run/gaitloop", "cache:/cache"]
    depends_on: []

  redis:
    <<: *without-network
    image: redis:7.4-bookworm
    pull_policy: missing
    user: "999:999"
    entrypoint: [sh, /redis.sh, /data/redis]
    environment: { GAITLOOP_RUN_DIR: /run/gaitloop }
    volumes: ["run:/run/gaitloop", "data:/data", "./deploy/redis.sh:/redis.sh:ro"]
    healthcheck:
      test: >-
        env $${GAITLOOP_LINK_REDIS_PASSWORD:+REDISCLI_AUTH=$$GAITLOOP_LINK_REDIS_PASSWORD}
        redis-cli -s /run/gaitloop/redis.sock ping | grep PONG
    depends_on: []

  # `docker compose run --rm admin swap ...` or `keys ...`, for a host without Python 3.11.
  admin:
    profiles: [admin]
    image: gaitloop-tools:${GAITLOOP_TAG:-local}
    pull_policy: never
    entrypoint: [gaitloop]
    environment: { COMPOSE_PROJECT_NAME: "${COMPOSE_PROJECT_NAME}" }
    user: "0:0"
    network_mode: none
    working_dir: /checkout
    volumes: ["${DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock", "./deploy:/checkout/deploy"]

volumes:
  data:
  # Compiled code and the console's token: both are made again if lost.
  cache:
  # Sockets, locks and the sensor's resume file: gone once the last container stops.
  run:
    driver_opts: { type: tmpfs, device: tmpfs, o: "uid=999,gid=999,mode=0700" }
