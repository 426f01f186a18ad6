"""Sees a learner's round through the trainers, whatever befalls them or Redis."""

import secrets
import time
from collections.abc import Callable

from gaitloop.learning.jobs import Job, Result
from gaitloop.learning.learner import Learner
from gaitloop.messages.leg import Health
from gaitloop.messages.topics import fresh_s
from gaitloop.store.learning_jobs import JobQueue

ROUND_LIMIT_S = 20.0
"""After this, a round ends with the candidates that it has, so that a new one can begin."""


class Dispatcher:
    def __init__(
        self,
        queue: JobQueue,
        refuse: Callable[[str], None],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._queue, self._refuse, self._clock = queue, refuse, clock
        self._tickets: dict[str, Job] = {}
        self._queued = False
        self._deadline_s = 0.0
        self._trainers_heard_s: dict[str, float] = {}

    def hear(self, health: Health) -> None:
        if health.service == "cl-trainer" and health.state == "ok":
            self._trainers_heard_s[health.boot_id] = self._clock()

    def trainers(self) -> int:
        since_s = self._clock() - fresh_s(Health)
        self._trainers_heard_s = {k: s for k, s in self._trainers_heard_s.items() if s > since_s}
        return len(self._trainers_heard_s)

    def advance(self, learner: Learner) -> bool:
        """True once the running round can end. Raises RedisError, and can be tried again."""
        if not learner.round:
            jobs = learner.begin_round(max(self.trainers(), 1))
            if not (jobs or self._tickets):
                return False
            self._tickets = {secrets.token_hex(8): job for job in jobs}
            self._queued, self._deadline_s = False, self._clock() + ROUND_LIMIT_S
        if self._queued:
            results, queued = self._queue.collect()
            for ticket, content in results:
                if job := self._tickets.pop(ticket, None):
                    self._take(learner, job, content)
            self._queued = queued > 0 or not self._tickets
        if not self._queued:  # new jobs, or Redis has lost them
            self._queue.replace({ticket: job.to_bytes() for ticket, job in self._tickets.items()})
            self._queued = True
        return bool(learner.round) and (not self._tickets or self._clock() > self._deadline_s)

    def _take(self, learner: Learner, job: Job, content: bytes) -> None:
        try:
            learner.take(job, Result.from_bytes(content))
        except ValueError as error:
            self._refuse(f"a trainer's result: {error}")
