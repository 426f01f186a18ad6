"""Cuts strides as they happen, from one mid-stance to the next, and gives each its speed."""

import math
from collections import Counter, deque
from collections.abc import Sequence
from itertools import islice

import numpy as np

from gaitloop.channels import CHANNELS, TICK_S, Sample, imu_channels
from gaitloop.choices import Labels
from gaitloop.errors import InputError
from gaitloop.recordings.recording import Recording
from gaitloop.speed.cutting import BOUNCE, Swing, SwingCutter
from gaitloop.speed.edges import Edge, edge_after
from gaitloop.speed.odometry import SEGMENTS, Array, trace
from gaitloop.speed.plausibility import MAX_SLIP_MPS, SwingJudge
from gaitloop.speed.stride import HISTORY, Stride

MIN_STANCE = 8
MIN_STRIDE, MAX_STRIDE = 60, 400
"""Ticks, like the stance."""
MAX_RHYTHM_CHANGE = 1.5
"""A stride this many times longer or shorter than the last holds a pause or a stumble."""
MIN_SPEED_MPS = 0.1
REFERENCE_SD_MPS = 0.01
SWAY_SD_MPS = 0.02
"""Even a perfectly measured stride differs this much from the walk's steady speed."""
WELL_MEASURED = (None, "turning", "shuffling")
"""After any other fault the edge's time is in doubt, and with it the next stride's speed."""
RETRY = 5
MEMORY = HISTORY + MAX_STRIDE + 100


class StrideLabeller:
    """Give it every tick. A jump in time is a gap, and no stride spans a gap."""

    def __init__(
        self, channels: Sequence[str], labels: Labels, keep_channels: Sequence[str] | None = None
    ) -> None:
        """`keep_channels` are the columns of `Stride.samples`: by default, all of the leg's."""
        known = [name for name in channels if name in CHANNELS]
        self._keep = tuple(known if keep_channels is None else keep_channels)
        if missing := [name for name in self._keep if name not in channels]:
            raise InputError(f"there are no channels {', '.join(missing)} to keep in strides")
        self.segment = next((s for s in SEGMENTS if set(imu_channels(s)) <= set(channels)), None)
        if labels == "imu" and not self.segment:
            raise InputError("labels from an IMU need all six channels of the foot or the shank")
        self._labels = labels
        # A shank's path has half the error when its own turning, not the load, marks stance.
        self._cutter = SwingCutter(imu_channels("shank") if self.segment == "shank" else channels)
        cut, imu = self._cutter.detector.channels, imu_channels(self.segment or "")
        self.channels = tuple(dict.fromkeys(cut + (imu if self.segment else ()) + self._keep))
        self._cut_width = len(cut)
        self._imu_columns = [self.channels.index(name) for name in imu if self.segment]
        self._keep_columns = [self.channels.index(name) for name in self._keep]
        self.unlabelled: Counter[str] = Counter()
        """Swings that got no label, by the reason."""
        self._judge = SwingJudge()
        self._blank = [math.nan] * (len(self.channels) + 1)
        self._rows = deque([self._blank] * MEMORY, maxlen=MEMORY)
        self._tick, self._time_s = -1, -math.inf
        self._restart()

    def _restart(self) -> None:
        self._cutter.restart(self._tick + 1)
        self._start: Edge | None = None
        self._coming: Edge | None = None
        self._last_duration: float | None = None
        self._retry_at = 0

    def step(self, time_s: float, sample: Sample, speed_ref_mps: float | None) -> Stride | None:
        row = [sample.get(name, math.nan) for name in self.channels]
        reference = speed_ref_mps if self._labels == "reference" else None
        return self._step_row(time_s, [*row, math.nan if reference is None else reference])

    def _step_row(self, time_s: float, row: list[float]) -> Stride | None:
        """`row` holds `channels` and then the reference speed, with NaN for what is missing."""
        if not 0.5 * TICK_S < time_s - self._time_s < 1.5 * TICK_S:
            self._rows.append(self._blank)
            self._tick += 1
            self._restart()
        self._rows.append(row)
        self._tick += 1
        self._time_s = time_s
        cut = row[: self._cut_width]
        if not math.isfinite(sum(cut)):
            self._restart()
        elif (swing := self._cutter.step(self._tick, cut)) and self._tick >= self._retry_at:
            if edge := self._measure(swing):
                self._cutter.close()
                self._coming = edge
            else:
                self._retry_at = self._tick + RETRY
        end = self._coming
        if end is None or end.wait(self._tick, [row[column] for column in self._imu_columns[3:]]):
            return None
        self._coming = None
        return self._finish(end)

    def _since(self, tick: int) -> Array:
        rows = list(islice(reversed(self._rows), self._tick - tick + 1))
        return np.array(rows[::-1])

    def _measure(self, swing: Swing) -> Edge | None:
        """None while the foot, though quiet, may be still in the air."""
        if swing.lifted - swing.stood < MIN_STANCE:
            return Edge(self._tick, "no stance before it")
        if self._tick - swing.stood > MAX_STRIDE:
            return Edge(self._tick, "a break in rhythm")
        if not self.segment:
            return Edge(self._tick)
        imu = self._since(swing.stood)[:, self._imu_columns]
        if not np.isfinite(imu).all():
            return Edge(self._tick, "a gap")
        lifted, landed = swing.lifted - swing.stood, swing.landed - swing.stood
        path = trace(imu, lifted, landed, SEGMENTS[self.segment])
        if path.slip_mps > MAX_SLIP_MPS and self._tick - swing.landed < BOUNCE:
            return None
        fault = self._judge.fault_of(imu, path)
        return edge_after(self.segment, path, imu[:, 3:], swing.stood, fault)

    def _finish(self, end: Edge) -> Stride | None:
        start, self._start = self._start, end if end.fault in WELL_MEASURED else None
        stride = self._label(start, end) if start else end.fault or "an unknown start"
        if isinstance(stride, str):
            self.unlabelled[stride] += 1
            return None
        return stride

    def _label(self, start: Edge, end: Edge) -> Stride | str:
        """The stride, or why it gets no label."""
        duration, last = end.tick - start.tick, self._last_duration
        is_ordinary = not end.fault and MIN_STRIDE < duration < MAX_STRIDE
        self._last_duration = duration if is_ordinary else None
        if not is_ordinary or (last and max(duration / last, last / duration) > MAX_RHYTHM_CHANGE):
            return end.fault or "a break in rhythm"
        first, stop = math.ceil(start.tick), math.ceil(end.tick)
        rows = self._since(first - HISTORY)[: HISTORY + stop - first]
        samples = rows[:, self._keep_columns].astype(np.float32)
        if not np.isfinite(samples).all():
            return "a gap"
        if self._labels == "imu":
            speed_mps = end.length_m / (duration * TICK_S)
            sd_mps = math.hypot(SWAY_SD_MPS, end.length_sd_m / (duration * TICK_S))
        else:
            speed_mps, sd_mps = float(rows[HISTORY:, -1].mean()), REFERENCE_SD_MPS
        if not speed_mps > MIN_SPEED_MPS:
            return "no reference speed" if math.isnan(speed_mps) else "shuffling"
        start_s, end_s = (self._time_s - (self._tick - each.tick) * TICK_S for each in (start, end))
        return Stride(start_s, end_s, speed_mps, sd_mps, self._keep, samples)

    def walk(self, recording: Recording) -> list[tuple[float, Stride]]:
        """Every labelled stride, with the time at which `step` would have given it."""
        reference = recording.speed_ref_mps if self._labels == "reference" else None
        if reference is None:
            reference = np.full(len(recording.time_s), np.nan)
        rows = np.column_stack([recording.select(self.channels), reference])
        return [
            (time_s, stride)
            for time_s, row in zip(recording.time_s.tolist(), rows, strict=True)
            if (stride := self._step_row(time_s, row.tolist()))
        ]


def label_recording(
    recording: Recording, labels: Labels, keep_channels: Sequence[str] | None = None
) -> list[tuple[float, Stride]]:
    """Every labelled stride, with the time at which a live labeller gives it."""
    return StrideLabeller(recording.channels, labels, keep_channels).walk(recording)
