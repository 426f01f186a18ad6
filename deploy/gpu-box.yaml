# The GPU box's own project: trainers, against the leg's host that its key file names.
name: gaitloop-gpu-box

services:
  cl-trainer:
    extends: { file: service.yaml, service: any }
    image: gaitloop-trainer:${GAITLOOP_TAG:-local}
    build: { context: .., dockerfile: deploy/Dockerfile, args: { IMAGE: trainer, TORCH_INDEX } }
    env_file: [secrets/gpu-box.env]
    environment: { SERVICE: cl-trainer, GAITLOOP_RUN_DIR: /tmp/run }
    volumes: ["cache:/cache"]

volumes:
  cache:
