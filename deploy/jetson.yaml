# Over compose.yaml: the real leg, no trainer, and a core for the controller alone.
x-other-cores: &other-cores
  cpuset: ${GAITLOOP_OTHER_CORES:-0-2}

x-real-time: &real-time
  cap_add: [SYS_NICE]
  ulimits: { rtprio: 90, memlock: -1 }

services:
  sensor:
    <<: [*other-cores, *real-time]
    image: gaitloop-osl:${GAITLOOP_TAG:-local}
    build: { context: ., dockerfile: deploy/Dockerfile, args: { IMAGE: osl } }
    environment:
      GAITLOOP_SOURCE: osl
      GAITLOOP_PRIORITY: 70
      GAITLOOP_OSL_LOAD_CELL_MATRIX: /load-cell.csv
      # The actuators' library is downloaded once, into ~/.dephy.
      HOME: /data
    network_mode: !reset
    devices:
      - ${GAITLOOP_OSL_KNEE_PORT:?name the device in .env}
      - ${GAITLOOP_OSL_ANKLE_PORT:?name the device in .env}
      - /dev/i2c-${GAITLOOP_OSL_I2C_BUS:-1}
      # An IMU that the leg lacks becomes a device that every container has anyway.
      - ${GAITLOOP_OSL_THIGH_IMU_PORT:-/dev/null}
      - ${GAITLOOP_OSL_SHANK_IMU_PORT:-/dev/zero}
      - ${GAITLOOP_OSL_FOOT_IMU_PORT:-/dev/full}
    group_add: [dialout, "${GAITLOOP_I2C_GROUP:?put the number from `getent group i2c` in .env}"]
    volumes:
      - type: bind
        source: ${GAITLOOP_OSL_LOAD_CELL_MATRIX:?name the file in .env}
        target: /load-cell.csv
        read_only: true
      # The IMUs' library, which its maker ships only as a download.
      - ${GAITLOOP_MSCL_FOLDER:-/usr/share/python3-mscl}:/usr/share/python3-mscl:ro

  controller:
    <<: *real-time
    # It pins itself once loaded, so that a second one starts up on the other cores.
    environment: { GAITLOOP_CPU: "${GAITLOOP_CONTROLLER_CORE:-3}", GAITLOOP_PRIORITY: 80 }

  predictor: *other-cores
  backward-estimator: *other-cores
  irl-tuner: *other-cores
  recorder: *other-cores
  console: *other-cores
  broker: *other-cores
  redis: *other-cores
  admin: *other-cores
  cl-trainer: { profiles: [local-trainer] }
