"""The features to aim for: the normative knee's, or those of any knee curve."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from gaitloop.tuning.features import CURVE_POINTS, PEAK, Array, KneeCycle

NORMATIVE_PEAKS_DEG = np.array([17.0, 2.4, 58.3, 2.3])
LEVEL_DURATIONS_PERCENT = np.array([8.5, 45.5, 17.3, 28.7])
"""Those of the five-segment walker's nominal wearer on level ground."""
INTACT_STRIDES = 5

# Where each phase's extremum lies, in percent of the stride after the swing peak.
_PEAK_WINDOWS = ((33, 58), (53, 83), (0, 1), (12, 36))


def target_of(peaks_deg: Array, durations_percent: Array) -> Array:
    return np.column_stack((peaks_deg, durations_percent))


@dataclass(frozen=True)
class SpeedTargets:
    """The normative target at each speed, so that tuning leaves the speed scaling its job.

    A person bends the knee less when slow: the peaks move with speed as the nominal wearer's do.
    """

    speeds_mps: Array
    targets: Array
    curve_rad: Array
    """The normative curve's shape, for drawing."""

    def at(self, speed_mps: float) -> Array:
        rows = self.targets.reshape(len(self.speeds_mps), 8).T
        return np.reshape([np.interp(speed_mps, self.speeds_mps, row) for row in rows], (4, 2))


def _peak_places(curve_rad: Array) -> list[int]:
    """Found from the swing peak, so the curve may begin anywhere, as the intact knee's does."""
    cycle = curve_rad[:-1]
    places = []
    for (first, last), sign in zip(_PEAK_WINDOWS, (1, -1, 1, -1), strict=True):
        window = (np.argmax(cycle) + np.arange(first, last)) % len(cycle)
        places.append(int(window[np.argmax(sign * cycle[window])]))
    return places


def curve_peaks_deg(curve_rad: Array) -> Array:
    """The four peaks of a knee curve given at each percent of the stride.

    A curve sets no durations: three of the four phase changes follow the load, not the angle.
    """
    return np.degrees(curve_rad[_peak_places(curve_rad)])


class LiveTarget:
    """The normative target at the present speed, or its durations with another curve's peaks."""

    def __init__(
        self, normative: SpeedTargets, curve_rad: Array | None = None, intact: bool = False
    ) -> None:
        self.follows_intact = intact
        self._normative, self._curve_rad = normative, curve_rad
        self._intact_peaks: deque[Array] = deque(maxlen=INTACT_STRIDES)

    @property
    def known(self) -> bool:
        return not self.follows_intact or len(self._intact_peaks) == INTACT_STRIDES

    def note_intact(self, steady_cycle: KneeCycle | None) -> None:
        """None where the stride was unsteady, or the intact knee was not measured."""
        if steady_cycle is None:
            self._intact_peaks.clear()
        elif self.follows_intact:
            self._intact_peaks.append(curve_peaks_deg(steady_cycle.curve_rad()))

    def at(self, speed_mps: float) -> Array:
        target = self._normative.at(speed_mps)
        if self._curve_rad is not None:
            target[:, PEAK] = curve_peaks_deg(self._curve_rad)
        elif self._intact_peaks:
            target[:, PEAK] = np.mean(self._intact_peaks, axis=0)
        return target

    def curve_rad(self, target: Array) -> Array:
        """For drawing: the curve's shape, bent to pass through the target's peaks."""
        shape_rad = self._normative.curve_rad if self._curve_rad is None else self._curve_rad
        shifts_rad = np.radians(target[:, PEAK] - curve_peaks_deg(shape_rad))
        percent = np.arange(CURVE_POINTS)
        return shape_rad + np.interp(percent, _peak_places(shape_rad), shifts_rad, period=100)
