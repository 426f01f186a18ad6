"""Cuts strides as they happen and gives each its speed."""

import math
from collections.abc import Sequence

import numpy as np

from gaitloop.channels import RATE_HZ, TICK_S, Sample, imu_channels
from gaitloop.choices import Labels
from gaitloop.errors import InputError
from gaitloop.recordings.recording import Recording
from gaitloop.speed.cutting import swing_detector
from gaitloop.speed.odometry import foot_path
from gaitloop.speed.stride import HISTORY, Stride

SETTLE = 12
MIN_SWING = 20
MAX_STRIDE = 4 * RATE_HZ
CAPACITY = 1024


class StrideLabeller:
    def __init__(
        self, channels: Sequence[str], labels: Labels, keep_channels: Sequence[str] | None = None
    ) -> None:
        self._keep = tuple(channels if keep_channels is None else keep_channels)
        self._detector = swing_detector(channels)
        self._imu = imu_channels("foot") if labels == "imu" else ()
        self.channels = tuple(dict.fromkeys(self._detector.channels + self._imu + self._keep))
        if missing := [name for name in self.channels if name not in channels]:
            raise InputError(f"labelling needs the channels {', '.join(missing)}")
        self._rows: list[list[float]] = []
        self._swing: list[bool] = []
        self._since = 0
        self._swung = 0
        self._last: tuple[float, float] | None = None
        self._time = -math.inf

    def step(self, time_s: float, sample: Sample, speed_ref_mps: float | None) -> Stride | None:
        row = [sample.get(name, math.nan) for name in self.channels]
        return self.step_row(time_s, [*row, math.nan if speed_ref_mps is None else speed_ref_mps])

    def step_row(self, time_s: float, row: list[float]) -> Stride | None:
        cut = row[: len(self._detector.channels)]
        if abs(time_s - self._time - TICK_S) > TICK_S / 2 or math.isnan(sum(cut)):
            self._rows, self._swing, self._last, self._swung = [], [], None, 0
        self._time = time_s
        if math.isnan(sum(cut)):
            return None
        swinging = self._detector.in_swing(cut)
        self._rows.append(row)
        self._swing.append(swinging)
        if len(self._rows) > 2 * CAPACITY:
            del self._rows[:CAPACITY], self._swing[:CAPACITY]
        self._swung += swinging
        self._since = 0 if swinging else self._since + 1
        if self._since != SETTLE:
            return None
        swung, self._swung = self._swung, 0
        return self._label(time_s, swung) if swung >= MIN_SWING else None

    def _label(self, now_s: float, swung: int) -> Stride | None:
        count = swung + SETTLE + 25
        if count > min(len(self._rows), MAX_STRIDE):
            self._last = None
            return None
        landed, length = float(SETTLE), 0.0
        if self._imu:
            imu = np.array(self._rows[-count:])[:, [self.channels.index(n) for n in self._imu]]
            if np.isnan(imu).any():
                self._last = None
                return None
            path = foot_path(imu[:, :3], imu[:, 3:], ~np.array(self._swing[-count:]))
            travel = np.linalg.norm(path.position_m, axis=1)
            length = float(travel[-1])
            landed = count - int(np.argmax(travel > 0.9 * length)) - 20
        end_s = now_s - max(0.0, landed) * TICK_S
        last, self._last = self._last, (end_s, length)
        if last is None or not 0.6 < end_s - last[0] < MAX_STRIDE * TICK_S:
            return None
        first, stop = (len(self._rows) - round((now_s - t) * RATE_HZ) for t in (last[0], end_s))
        if first < HISTORY:
            return None
        rows = np.array(self._rows[first - HISTORY : stop])
        samples = rows[:, [self.channels.index(name) for name in self._keep]].astype(np.float32)
        speed = length / (end_s - last[0]) if self._imu else float(rows[HISTORY:, -1].mean())
        if not speed > 0.15 or np.isnan(samples).any():
            return None
        return Stride(last[0], end_s, speed, 0.03 if self._imu else 0.01, self._keep, samples)


def label_recording(
    recording: Recording, labels: Labels, keep_channels: Sequence[str] | None = None
) -> list[tuple[float, Stride]]:
    """Every labelled stride, with the time at which a live labeller gives it."""
    labeller = StrideLabeller(recording.channels, labels, keep_channels)
    reference = recording.speed_ref_mps
    if reference is None:
        reference = np.full(len(recording.time_s), np.nan)
    rows = np.column_stack([recording.select(labeller.channels), reference]).tolist()
    return [
        (time_s, stride)
        for time_s, row in zip(recording.time_s.tolist(), rows, strict=True)
        if (stride := labeller.step_row(time_s, row))
    ]
