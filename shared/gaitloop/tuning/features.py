"""A stride's eight knee features (Liu et al., eq. 4).

Features and their errors are 4 x 2 arrays in the paper's units: for each phase, the knee's peak in
degrees and the phase's duration in percent of the stride. The errors, features less their target,
are its state s.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gaitloop.channels import RATE_HZ, TICK_S
from gaitloop.control.impedance import Phase

Array = NDArray[np.float64]

PEAK, DURATION = 0, 1
CURVE_POINTS = 101
LONGEST_STRIDE_TICKS = 4 * RATE_HZ

# A setting takes effect at swing onset, so only a stride cut there is walked on one setting.
STRIDE_ORDER = [
    Phase.SWING_FLEXION,
    Phase.SWING_EXTENSION,
    Phase.STANCE_FLEXION,
    Phase.STANCE_EXTENSION,
]


def phi(errors: Array) -> Array:
    """The feature vector of eq. 5, whose weights dHDP is given and IRL infers."""
    return errors**2


def describe_error(errors: Array, bounds: Array, against: str = "its target") -> str:
    """The feature that lies furthest out, measured against `bounds`, in words."""
    phase, kind = np.unravel_index(np.argmax(np.abs(errors) / bounds), errors.shape)
    name, unit = (("peak", "degrees"), ("duration", "% of the stride"))[kind]
    error = errors[phase, kind]
    return (
        f"the {Phase(int(phase)).label} {name} is {abs(error):.1f} {unit} "
        f"{'above' if error > 0 else 'below'} {against}"
    )


@dataclass(frozen=True)
class KneeCycle:
    """The knee's angle and the phase at each tick, from one swing onset to the next."""

    angles_rad: Array
    phases: NDArray[np.int_]

    @property
    def duration_s(self) -> float:
        return len(self.phases) * TICK_S

    def features(self) -> Array | None:
        """None for a stumble: a stride that did not pass once through each phase, in order."""
        starts = np.flatnonzero(np.diff(self.phases, prepend=-1))
        if self.phases[starts].tolist() != STRIDE_ORDER:
            return None
        features = np.empty((4, 2))
        for phase, part in zip(STRIDE_ORDER, np.split(self.angles_rad, starts[1:]), strict=True):
            flexing = phase in (Phase.STANCE_FLEXION, Phase.SWING_FLEXION)
            peak_rad = part.max() if flexing else part.min()
            features[phase] = np.degrees(peak_rad), 100 * len(part) / len(self.phases)
        return features

    def curve_rad(self) -> Array:
        """The angle at each percent of the stride, turned to begin at heel strike."""
        ticks = np.arange(len(self.phases))
        heel_strike = np.argmax(self.phases == Phase.STANCE_FLEXION)
        at = heel_strike + np.linspace(0, len(ticks), CURVE_POINTS)
        return np.interp(at, ticks, self.angles_rad, period=len(ticks))


class CycleCutter:
    """Cuts a stream of ticks at each swing onset."""

    def __init__(self) -> None:
        self._angles_rad: list[float] = []
        self._phases: list[int] = []
        self._last: int | None = None

    def step(self, phase: int, angle_rad: float) -> KneeCycle | None:
        """The cycle that ended just before this tick, if one did."""
        cycle = None
        onset = phase == Phase.SWING_FLEXION and self._last not in (phase, None)
        self._last = phase
        if onset:
            cycle = self.so_far()
        if onset or len(self._phases) >= LONGEST_STRIDE_TICKS:
            self._angles_rad, self._phases = [], []
        if onset or self._phases:
            self._angles_rad.append(angle_rad)
            self._phases.append(phase)
        return cycle

    def so_far(self) -> KneeCycle | None:
        if not self._phases:
            return None
        return KneeCycle(np.array(self._angles_rad), np.array(self._phases))

    @property
    def ticks(self) -> int:
        """Of the cycle in progress; 0 before the first swing onset, and when standing."""
        return len(self._phases)
