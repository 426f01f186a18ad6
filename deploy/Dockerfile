FROM python:3.11-slim-bookworm

# Names the lock file: edge, tools, osl or trainer.
ARG IMAGE=edge
# Where the trainer's torch comes from. pip's default has CUDA, and runs without a GPU too.
ARG TORCH_INDEX=
ARG PIP_NO_CACHE_DIR=1
ARG PIP_ROOT_USER_ACTION=ignore

COPY deploy/requirements-$IMAGE.txt /opt/requirements.txt
RUN grep -v '^torch==' /opt/requirements.txt | pip install --no-deps -r /dev/stdin
RUN if [ $IMAGE = trainer ]; then \
      pip install ${TORCH_INDEX:+--index-url $TORCH_INDEX} -c /opt/requirements.txt torch; \
    fi

COPY . /opt/gaitloop
# 999 is also the Redis image's user, so all can share the run folder and the data.
RUN pip install --no-deps /opt/gaitloop \
 && install /opt/gaitloop/deploy/health.sh /usr/local/bin/gaitloop-health \
 && install -d -o 999 -g 999 /cache /data /data/runs /data/wearers /run/gaitloop \
 && rm -r /opt/gaitloop

USER 999:999
WORKDIR /data
ENV USER=gaitloop \
    HOME=/tmp \
    NUMBA_CACHE_DIR=/cache/numba \
    GAITLOOP_RUN_DIR=/run/gaitloop \
    GAITLOOP_PROFILES_DIR=/data/wearers \
    GAITLOOP_OUT_DIR=/data/runs \
    GAITLOOP_HEALTH_FILE=/tmp/health.json
CMD ["sh", "-c", "exec python -m gaitloop.serve $SERVICE"]
