"""A walk in memory, whatever file it came from."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gaitloop.errors import InputError


@dataclass(frozen=True)
class Recording:
    """Evenly sampled at `RATE_HZ`, in SI units. NaN marks a gap, which is never filled in."""

    name: str
    time_s: NDArray[np.float64]
    channels: tuple[str, ...]
    values: NDArray[np.float32]
    """One row a tick, one column a channel."""
    speed_ref_mps: NDArray[np.float64] | None = None

    def select(self, channels: Sequence[str]) -> NDArray[np.float32]:
        if missing := [name for name in channels if name not in self.channels]:
            raise InputError(f"{self.name} lacks the channels {', '.join(missing)}")
        return self.values[:, [self.channels.index(name) for name in channels]]

    def columns(self) -> dict[str, NDArray[np.floating]]:
        """As a table: time, the reference speed if there is one, and the channels."""
        columns: dict[str, NDArray[np.floating]] = {"time_s": self.time_s}
        if self.speed_ref_mps is not None:
            columns["speed_ref_mps"] = self.speed_ref_mps
        return columns | dict(zip(self.channels, self.values.T, strict=True))

    def ticks(self) -> Iterator[tuple[float, dict[str, float], float | None]]:
        """Time, sample and reference speed, as a leg would give them."""
        for index, row in enumerate(self.values):
            pairs = zip(self.channels, row.tolist(), strict=True)
            sample = {name: value for name, value in pairs if math.isfinite(value)}
            reference = math.nan if self.speed_ref_mps is None else float(self.speed_ref_mps[index])
            yield float(self.time_s[index]), sample, None if math.isnan(reference) else reference
