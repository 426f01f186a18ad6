"""The forward predictor: samples in at 100 Hz, filtered speeds out at 50 Hz."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from gaitloop.channels import TICK_S, Sample
from gaitloop.speed.filter import SpeedFilter
from gaitloop.speed.model import HOP, SpeedModel
from gaitloop.speed.streaming import StreamingNetwork
from gaitloop.speed.stride import HISTORY

MAX_SPEED_MPS = 3.0


@dataclass(frozen=True)
class Estimate:
    speed_mps: float
    speed_sd_mps: float
    raw_speed_mps: float


class SpeedEstimator:
    def __init__(self, model: SpeedModel) -> None:
        self.model = model
        self._rows: deque[list[float]] = deque(maxlen=HISTORY + HOP)
        self._time_s = -np.inf
        self._count = 0
        self._filter: SpeedFilter | None = None
        self.swap(model)

    def step(self, time_s: float, sample: Sample) -> Estimate | None:
        try:
            row = [sample[name] for name in self.model.channels]
        except KeyError:
            return None
        elapsed_s, self._time_s = time_s - self._time_s, time_s
        if not 0 < elapsed_s < 2.5 * TICK_S:
            self._rows.clear()
            self._count, self._filter = 0, None
        elif elapsed_s > 1.5 * TICK_S:
            bridged = self._push(row)
            return self._push(row) or bridged
        return self._push(row)

    def _push(self, row: list[float]) -> Estimate | None:
        self._rows.append(row)
        self._count += 1
        if self._count % HOP:
            return None
        hop = np.array([self._rows[-2], row], np.float32)
        raw = self._network.step(self.model.inputs(hop))
        if self._count <= HISTORY:
            return None
        self._filter = self._filter or SpeedFilter(raw)
        speed = min(max(self._filter.step(raw), 0.0), MAX_SPEED_MPS)
        return Estimate(speed, self.model.error_sd_mps, raw)

    def swap(self, model: SpeedModel) -> None:
        model.check_channels(self.model.channels, "the running model")
        self.model, self._network = model, StreamingNetwork(model)
        rows = np.array(self._rows, np.float32).reshape(-1, len(model.channels))
        rows = rows[: len(rows) - self._count % HOP]
        self._network.run(model.inputs(rows[len(rows) % HOP :]))

    def observe(self, start_s: float, end_s: float, speed_mps: float, speed_sd_mps: float) -> None:
        pass
