"""Telling a channel's good values from missing, impossible and frozen ones."""

import math
from collections.abc import Sequence

from gaitloop.channels import CHANNELS, ENCODERS, LOAD, Sample

LASTING_TICKS = 4
"""Bad samples in a row that make a fault; fewer are ridden out."""

_FULL_SCALE = {"mps2": 156.0, "radps": 34.0, "n": 5000.0, "nm": 500.0, "rad": math.pi}
"""By unit: a 16 g accelerometer, a 2000 deg/s gyro, and loads and angles that no walk reaches."""

# Noise keeps a live analogue sensor from repeating itself, even at rest. One stuck at a lower rail
# than _FULL_SCALE is caught here too. The load decides when the knee may swing, so it gets less.
_REPEATS_ALLOWED = 20
_LOAD_REPEATS_ALLOWED = 5

# An encoder at rest does repeat itself, so it is frozen only if its pair says the joint moves.
_MOVING_RADPS = 0.5
_MOVING_RAD_PER_TICK = 0.005
_ENCODER_REPEATS_ALLOWED = 2
_PAIR = dict(zip(ENCODERS, (*ENCODERS[2:], *ENCODERS[:2]), strict=True))


class ChannelWatch:
    def __init__(self, channels: Sequence[str]) -> None:
        self.fault: str | None = None
        """Names a channel that has been bad for `LASTING_TICKS`, for as long as it stays bad."""
        self.held: dict[str, float] = {}
        """The last good value of each channel that is not at fault."""
        self._limits = [
            (name, _FULL_SCALE[name.rpartition("_")[2]], _repeats_allowed(name))
            for name in channels
        ]
        self._previous: Sample = {}
        self._repeats: dict[str, int] = {}
        self._bad_ticks: dict[str, int] = {}

    def screen(self, sample: Sample) -> dict[str, float]:
        """The sample without its bad values."""
        good, bad, repeats = {}, {}, {}
        for name, full_scale, repeats_allowed in self._limits:
            value = sample.get(name, math.nan)
            if not -full_scale < value < full_scale:
                bad[name] = "gives no value" if math.isnan(value) else "is saturated"
                continue
            if value == self._previous.get(name) and self._should_change(name, sample):
                repeats[name] = self._repeats.get(name, 0) + 1
                if repeats[name] > repeats_allowed:
                    bad[name] = "is frozen"
                    continue
            good[name] = value
        self._previous, self._repeats = sample, repeats
        self.held.update(good)
        self._count(bad)
        return good

    def _should_change(self, name: str, sample: Sample) -> bool:
        if (pair := _PAIR.get(name)) is None:
            return True
        if name.endswith("_rad"):
            return abs(sample.get(pair, 0.0)) > _MOVING_RADPS
        step_rad = sample.get(pair, 0.0) - self._previous.get(pair, 0.0)
        return abs(step_rad) > _MOVING_RAD_PER_TICK

    def _count(self, bad: dict[str, str]) -> None:
        self._bad_ticks = {name: self._bad_ticks.get(name, 0) + 1 for name in bad}
        self.fault = None
        for name, ticks in self._bad_ticks.items():
            if ticks >= LASTING_TICKS and name in CHANNELS:
                self.held.pop(name, None)
                self.fault = self.fault or f"{name} {bad[name]}: check that sensor and its cable"


def _repeats_allowed(name: str) -> int:
    if name in ENCODERS:
        return _ENCODER_REPEATS_ALLOWED
    return _LOAD_REPEATS_ALLOWED if name == LOAD else _REPEATS_ALLOWED
