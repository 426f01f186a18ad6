"""The forward predictor: samples in at 100 Hz, filtered speeds out at 50 Hz."""

import math
from collections import deque
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from gaitloop.channels import TICK_S, Sample
from gaitloop.errors import InputError
from gaitloop.speed.features import FeatureStream
from gaitloop.speed.filter import HOP_S, AdaptiveFilter, PaperFilter, SpeedFilter
from gaitloop.speed.fusion import BiasFilter
from gaitloop.speed.model import HOP, SpeedModel
from gaitloop.speed.standing import STILL_RADPS, STILL_TICKS, rate_columns
from gaitloop.speed.streaming import StreamingNetwork
from gaitloop.speed.stride import HISTORY

MAX_SPEED_MPS = 3.0
KEPT_HOPS = 250
"""The network's latest outputs: 5 s, enough for a slow stride whose label comes late."""
COMPARED_HOPS = 120
SCATTER_S = 1.0
SCATTER_SHARE = 0.3


@dataclass(frozen=True)
class Estimate:
    speed_mps: float
    speed_sd_mps: float
    raw_speed_mps: float
    """The network's output, before the filter."""


class SpeedEstimator:
    def __init__(self, model: SpeedModel) -> None:
        self.model = model
        self._rates = rate_columns(model.channels)
        self._time_s = -math.inf
        self._bias = BiasFilter(model.error_sd_mps)
        self._fusing = False
        # Load the compiled code now, rather than in the middle of a tick.
        self._begin_network(np.zeros((HOP, len(model.channels)), np.float32))
        self._network.step(np.zeros((HOP, len(model.mean)), np.float32))
        self._begin_walk()

    def step(self, time_s: float, sample: Sample) -> Estimate | None:
        """An estimate on every second tick, once 1.2 s have come without a gap."""
        try:
            row = [sample[name] for name in self.model.channels]
        except KeyError:
            return None
        if not math.isfinite(sum(row)):
            return None
        elapsed_s, self._time_s = time_s - self._time_s, time_s
        if not 0 < elapsed_s < 2.5 * TICK_S:
            self._begin_walk()
        elif elapsed_s > 1.5 * TICK_S:
            between = [(last + new) / 2 for last, new in zip(self._last_row(), row, strict=True)]
            bridged = self._push(between)
            return self._push(row) or bridged
        return self._push(row)

    def swap(self, model: SpeedModel) -> None:
        """Run the new network over the recent past, so that it carries straight on."""
        if model.channels != self.model.channels:
            raise InputError("the new model reads other channels than the one in use")
        self.model = model
        self._bias.resting_variance = model.error_sd_mps**2
        if not self._raw:
            return
        before = fmean(list(self._raw)[-COMPARED_HOPS:])
        self._replay()
        if self._fusing:
            # What the new model has learned, the bias need no longer make up for.
            learned_mps = fmean(list(self._raw)[-COMPARED_HOPS:]) - before
            self._filter.shift(learned_mps)
            self._bias.bias_mps -= learned_mps
            self._eased_bias_mps -= learned_mps

    def observe(self, start_s: float, end_s: float, speed_mps: float, speed_sd_mps: float) -> None:
        """A stride's label. One from before a gap, or too long ago, is ignored."""
        first, stop = (len(self._raw) - round((self._time_s - t) / HOP_S) for t in (start_s, end_s))
        during = list(self._raw)[first:stop] if first >= 0 and stop > first else []
        if during and math.isfinite(speed_mps + speed_sd_mps):
            self._bias.observe(speed_mps - fmean(during), speed_sd_mps)
            self._fusing = True

    def _begin_walk(self) -> None:
        self._hops: deque[np.ndarray] = deque(maxlen=KEPT_HOPS + HISTORY // HOP)
        self._pending: list[list[float]] = []
        self._raw: deque[float] = deque(maxlen=KEPT_HOPS)
        self._filter: SpeedFilter = (
            PaperFilter() if self.model.recipe == "paper" else AdaptiveFilter()
        )
        self._still_ticks = 0
        self._scatter = self._eased_bias_mps = 0.0

    def _last_row(self) -> list[float]:
        return self._pending[-1] if self._pending else self._hops[-1][-1].tolist()

    def _begin_network(self, rows: np.ndarray) -> np.ndarray:
        self._features = FeatureStream(self.model.recipe, self.model.channels, rows)
        self._network = StreamingNetwork(self.model)
        return self._network.run(self.model.scaled(self._features.read(rows)))

    def _replay(self) -> None:
        speeds = self._begin_network(np.concatenate(self._hops))
        self._raw = deque(speeds[HISTORY // HOP :].tolist(), KEPT_HOPS)

    def _push(self, row: list[float]) -> Estimate | None:
        still = self._rates and all(abs(row[column]) <= STILL_RADPS for column in self._rates)
        self._still_ticks = self._still_ticks + 1 if still else 0
        self._pending.append(row)
        if len(self._pending) < HOP:
            return None
        hop, self._pending = np.array(self._pending, np.float32), []
        self._hops.append(hop)
        if self._raw:
            self._raw.append(self._network.step(self.model.scaled(self._features.read(hop))))
        elif len(self._hops) > HISTORY // HOP:
            self._replay()
        else:
            return None
        return self._estimate(self._raw[-1])

    def _estimate(self, raw_mps: float) -> Estimate | None:
        if not math.isfinite(raw_mps):
            self._time_s = -math.inf
            return None
        self._bias.step()
        standing = self._still_ticks >= STILL_TICKS
        measured_mps = 0.0 if standing else min(max(raw_mps, 0.0), MAX_SPEED_MPS)
        smooth_mps = self._filter.step(measured_mps)
        self._eased_bias_mps += 0.2 * (
            (0.0 if standing else self._bias.bias_mps) - self._eased_bias_mps
        )
        self._scatter += HOP_S / SCATTER_S * ((measured_mps - smooth_mps) ** 2 - self._scatter)
        speed_mps = min(max(smooth_mps + self._eased_bias_mps, 0.0), MAX_SPEED_MPS)
        variance = self._bias.variance + SCATTER_SHARE * self._scatter
        return Estimate(speed_mps, math.sqrt(variance), raw_mps)
