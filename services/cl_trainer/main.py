"""Takes a job, trains it, gives the weights back. It keeps nothing, so any number can run."""

import time

from redis import RedisError

from gaitloop.bus.node import Node
from gaitloop.learning.jobs import Job
from gaitloop.messages.leg import LegInfo
from gaitloop.settings import Settings
from gaitloop.store.connection import connect
from gaitloop.store.learning_jobs import JobQueue

WAIT_S = 0.2


def serve(settings: Settings) -> None:
    with Node("cl-trainer", settings) as node:
        node.report("waiting", "loading torch")
        from gaitloop.learning.finetune import fastest_device, train  # takes seconds

        device = fastest_device()
        queue = JobQueue(connect(settings))
        for _ in node.listen(LegInfo, idle_s=0):
            try:
                claim = queue.claim(round(WAIT_S * 1000))
                node.report("ok", f"training on {device}")
                if claim is None:
                    continue
                try:
                    result = train(Job.from_bytes(claim.job), device).to_bytes()
                except (ValueError, RuntimeError) as error:
                    node.refuse(f"a job cannot be trained: {error}")
                    result = b""  # answered all the same, or it would be reclaimed for ever
                queue.finish(claim, result)
            except RedisError as error:
                node.report("failing", f"Redis is not answering: {error}")
                time.sleep(WAIT_S)
