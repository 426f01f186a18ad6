"""One browser's share of the picture."""

from bisect import bisect_right
from typing import Any

from .picture import Snapshot

UNREAD_UPDATES = 5


class Feed:
    """Sends what changed, and only as fast as the page reads: a slow one just sees less often."""

    def __init__(self) -> None:
        self._unread = 0
        self._sent: Snapshot | None = None

    def read(self) -> None:
        self._unread = max(0, self._unread - 1)

    def update(self, now: Snapshot) -> dict[str, Any] | None:
        if self._unread >= UNREAD_UPDATES:
            return None
        self._unread += 1
        sent, self._sent = self._sent, now
        if sent is None or sent.epoch != now.epoch:
            sent = Snapshot(now.epoch, {}, {})
        series = {}
        for name, rows in now.series.items():
            last = sent.series[name][-1][0] if sent.series.get(name) else -1
            if new := rows[bisect_right(rows, last, key=lambda row: row[0]) :]:
                series[name] = [row for _, row in new]
        latest = {
            name: value
            for name, value in now.latest.items()
            if name not in sent.latest or sent.latest[name] != value
        }
        return {"whole": not sent.latest, "latest": latest, "series": series}
