"""Jobs to the trainers and results back, on Redis Streams. Neither side needs the other's disk."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import redis

JOBS, RESULTS = "gaitloop:jobs", "gaitloop:results"
GROUP = "trainers"
CONSUMER = "any"
"""All trainers read under one name, so that restarts leave no consumers behind."""
RECLAIM_AFTER_MS = 2000
RESULTS_KEPT = 64


class Claim(NamedTuple):
    entry: bytes
    ticket: bytes
    job: bytes


class JobQueue:
    """Every call raises RedisError while Redis is away."""

    def __init__(self, client: redis.Redis) -> None:
        self._client: Any = client

    def replace(self, jobs: Mapping[str, bytes]) -> None:
        """Drop whatever is queued, and queue these jobs by their tickets."""
        with self._client.pipeline() as change:
            change.xtrim(JOBS, maxlen=0, approximate=False)
            for ticket, job in jobs.items():
                change.xadd(JOBS, {"ticket": ticket, "job": job})
            change.execute()

    def collect(self) -> tuple[list[tuple[str, bytes]], int]:
        """The results that have come, by ticket, and how many jobs are still queued."""
        with self._client.pipeline() as change:
            results, _, queued = change.xrange(RESULTS).delete(RESULTS).xlen(JOBS).execute()
        return [
            (fields.get(b"ticket", b"").decode(errors="replace"), fields.get(b"result", b""))
            for _, fields in results
        ], queued

    def claim(self, wait_ms: int) -> Claim | None:
        """A job that a silent trainer has left, or else a new one."""
        try:
            entries = self._client.xautoclaim(JOBS, GROUP, CONSUMER, RECLAIM_AFTER_MS, count=1)[1]
            if not entries:
                read = self._client.xreadgroup(GROUP, CONSUMER, {JOBS: ">"}, 1, wait_ms)
                entries = read[0][1] if read else []
        except redis.ResponseError:  # no group yet, or Redis came back empty
            self._client.xgroup_create(JOBS, GROUP, id="0", mkstream=True)
            return None
        for entry, fields in entries:
            return Claim(entry, fields.get(b"ticket", b""), fields.get(b"job", b""))
        return None

    def finish(self, claim: Claim, result: bytes) -> None:
        with self._client.pipeline() as change:
            fields = {"ticket": claim.ticket, "result": result}
            change.xadd(RESULTS, fields, maxlen=RESULTS_KEPT, approximate=False)
            change.xack(JOBS, GROUP, claim.entry).xdel(JOBS, claim.entry).execute()
