"""The forward predictor: samples in at 100 Hz, filtered speeds out at 50 Hz."""

import math
from collections import deque
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from gaitloop.channels import TICK_S, Sample
from gaitloop.errors import InputError
from gaitloop.speed.features import FeatureStream, Floats
from gaitloop.speed.filter import HOP_S, AdaptiveFilter, PaperFilter, SpeedFilter
from gaitloop.speed.fusion import BiasFilter
from gaitloop.speed.model import HOP, SpeedModel
from gaitloop.speed.standing import Stillness
from gaitloop.speed.streaming import StreamingNetwork
from gaitloop.speed.stride import HISTORY

MAX_SPEED_MPS = 3.0
KEPT_HOPS = 250
"""The network's latest outputs: 5 s, enough for a slow stride whose label comes late."""
COMPARED_HOPS = 120
STOPPING_S = 0.15
"""How quickly the estimate falls to zero once the leg is still, and comes back."""
SLOWEST_MPS = 0.1
"""Slower is shifting on the spot, and reads as zero. From 0.15 m/s nothing is taken off."""
DOUBT_S = 1.0
SCATTER_SHARE = 0.15
"""Of the variance of the network's output about the filter's, the part that is real error."""
FAMILIAR_POWER, STRANGE_SD_MPS = 3.0, 0.1
"""Scaled inputs have a mean square of 1 in training. Each unit past this adds that much doubt."""


@dataclass(frozen=True)
class Estimate:
    speed_mps: float
    speed_sd_mps: float
    raw_speed_mps: float
    """The network's output, before the filter."""


class SpeedEstimator:
    def __init__(self, model: SpeedModel) -> None:
        self.model = model
        self._time_s = -math.inf
        self._bias = BiasFilter(model.error_sd_mps)
        # Load the compiled code now, rather than in the middle of a tick.
        self._begin_network(np.zeros((HOP, len(model.channels)), np.float32))
        self._network.step(np.zeros((HOP, len(model.mean)), np.float32))
        self._begin_walk()

    def step(self, time_s: float, sample: Sample) -> Estimate | None:
        """An estimate on every second tick, once 1.2 s have come without a gap.

        One missing or incomplete sample is bridged; two in a row are a gap.
        """
        try:
            row = [sample[name] for name in self.model.channels]
        except KeyError:
            return None
        if not abs(sum(row)) < 1e9:  # NaN too
            return None
        elapsed_s, self._time_s = time_s - self._time_s, time_s
        if not 0 < elapsed_s < 2.5 * TICK_S:
            self._begin_walk()
        elif elapsed_s > 1.5 * TICK_S:
            last = self._pending[-1] if self._pending else self._hops[-1][-1].tolist()
            bridged = self._push([(old + new) / 2 for old, new in zip(last, row, strict=True)])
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
        before_mps = fmean(list(self._raw)[-COMPARED_HOPS:])
        self._replay()
        if self._bias.has_labels and not self._stillness.standing:
            # What the new model has learned, the bias need no longer make up for.
            learned_mps = fmean(list(self._raw)[-COMPARED_HOPS:]) - before_mps
            self._filter.shift(learned_mps)
            self._bias.shift(-learned_mps)

    def observe(self, start_s: float, end_s: float, speed_mps: float, speed_sd_mps: float) -> None:
        """A stride's label. One from before a gap, or from too long ago, is ignored."""
        if not self._raw:
            return
        first, stop = (len(self._raw) - round((self._time_s - t) / HOP_S) for t in (start_s, end_s))
        if 0 <= first < min(stop, len(self._raw)):
            self._bias.observe(speed_mps - fmean(list(self._raw)[first:stop]), speed_sd_mps)

    def _begin_walk(self) -> None:
        self._pending: list[list[float]] = []
        self._hops: deque[Floats] = deque(maxlen=KEPT_HOPS + HISTORY // HOP)
        self._raw: deque[float] = deque(maxlen=KEPT_HOPS)
        paper = self.model.recipe == "paper"
        self._filter: SpeedFilter = PaperFilter() if paper else AdaptiveFilter()
        self._stillness = Stillness(self.model.channels)
        self._scatter = self._behind_mps = self._power = self._walking = 0.0

    def _begin_network(self, rows: Floats) -> Floats:
        self._features = FeatureStream(self.model.recipe, self.model.channels, rows)
        self._network = StreamingNetwork(self.model)
        return self._network.run(self.model.scaled(self._features.read(rows)))

    def _replay(self) -> None:
        speeds = self._begin_network(np.concatenate(self._hops))[HISTORY // HOP :]
        self._raw = deque(map(_bounded, speeds.tolist()), KEPT_HOPS)

    def _push(self, row: list[float]) -> Estimate | None:
        self._stillness.step(row)
        self._pending.append(row)
        if len(self._pending) < HOP:
            return None
        hop, self._pending = np.array(self._pending, np.float32), []
        self._hops.append(hop)
        if self._raw:
            inputs = self.model.scaled(self._features.read(hop))
            self._raw.append(_bounded(self._network.step(inputs)))
            power = min(float(np.vdot(inputs, inputs)) / inputs.size, 100.0)
            self._power += HOP_S / DOUBT_S * (power - self._power)
        elif len(self._hops) > HISTORY // HOP:
            self._replay()
            self._walking = float(not self._stillness.standing)
        else:
            return None
        return self._estimate(self._raw[-1])

    def _estimate(self, raw_mps: float) -> Estimate:
        walking = not self._stillness.standing
        self._walking += HOP_S / STOPPING_S * (walking - self._walking)
        measured_mps = raw_mps * walking
        smooth_mps = self._filter.step(measured_mps)
        self._behind_mps += HOP_S / DOUBT_S * (measured_mps - smooth_mps - self._behind_mps)
        self._scatter += HOP_S / DOUBT_S * ((measured_mps - smooth_mps) ** 2 - self._scatter)
        speed_mps = _bounded(smooth_mps + self._bias.step())
        speed_mps = self._walking * max(min(speed_mps, 3 * (speed_mps - SLOWEST_MPS)), 0.0)
        strangeness = max(self._power - FAMILIAR_POWER, 0.0) * STRANGE_SD_MPS**2
        # On a ramp the filter falls behind the network, and the network as far behind the wearer.
        lag = (2 * self._behind_mps) ** 2
        variance = self._bias.variance + SCATTER_SHARE * self._scatter + lag + strangeness
        return Estimate(speed_mps, math.sqrt(variance), raw_mps)


def _bounded(speed_mps: float) -> float:
    """Weights can overflow on input that is unlike any walk."""
    return 0.0 if math.isnan(speed_mps) else max(-MAX_SPEED_MPS, min(MAX_SPEED_MPS, speed_mps))
