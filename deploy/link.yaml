# Over compose.yaml: opens the leg's host to those with its keys, and leaves training to a GPU box.
x-keys: &keys
  env_file: [deploy/secrets/leg.env]

services:
  sensor: *keys
  backward-estimator: *keys
  irl-tuner: *keys
  predictor: *keys
  recorder: *keys
  cl-trainer: { <<: *keys, profiles: [local-trainer] }

  broker:
    <<: *keys
    environment: { GAITLOOP_LINK_LISTEN: 0.0.0.0 }
    network_mode: !reset
    ports: ["${GAITLOOP_PUBLISH_ON:-0.0.0.0}:8751-8752:8751-8752"]

  redis:
    <<: *keys
    environment: { GAITLOOP_LINK_LISTEN: 0.0.0.0 }
    network_mode: !reset
    ports: ["${GAITLOOP_PUBLISH_ON:-0.0.0.0}:8753:8753"]

  console:
    <<: *keys
    environment:
      GAITLOOP_CONSOLE_PUBLISHED_ON_LOOPBACK: "false"
      GAITLOOP_CONSOLE_CERT_FILE: /keys/certificate.pem
      GAITLOOP_CONSOLE_KEY_FILE: /keys/key.pem
      GAITLOOP_CONSOLE_TOKEN_FILE: /keys/token
    volumes: ["./deploy/secrets/console:/keys:ro"]
    ports: !override
      - ${GAITLOOP_PUBLISH_ON:-0.0.0.0}:${GAITLOOP_CONSOLE_PORT:-8750}:${GAITLOOP_CONSOLE_PORT:-8750}
