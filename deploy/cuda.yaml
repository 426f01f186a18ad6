# Over deploy/gpu-box.yaml or compose.yaml: a trainer with CUDA, and the GPUs to use it on.
services:
  cl-trainer:
    image: gaitloop-trainer-cuda:${GAITLOOP_TAG:-local}
    build: { args: { TORCH_INDEX: "" } }
    deploy:
      resources: { reservations: { devices: [{ driver: nvidia, count: all, capabilities: [gpu] }] } }
