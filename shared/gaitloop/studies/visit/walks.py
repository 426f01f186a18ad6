"""What a report needs of one recording, whether the recorder or another device made it."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from gaitloop.choices import DEFAULT_LAMBDA, Labels, Side
from gaitloop.errors import InputError
from gaitloop.learning.scoring import Scored, score
from gaitloop.messages.learning import LearningState
from gaitloop.messages.leg import LegInfo, SensorFrame
from gaitloop.messages.tuning import KneeStride, TuningState
from gaitloop.recordings.formats.detect import is_our_mcap
from gaitloop.recordings.read import read_recording
from gaitloop.recordings.recording import Recording
from gaitloop.recordings.tables import trial_tables
from gaitloop.speed.labeller import label_recording


@dataclass
class Walk:
    name: str
    recording: Recording
    strides: pd.DataFrame
    """From the IMUs and after the fact, so that a trial without learning has them too."""
    is_named: bool = True
    metadata: dict[str, str] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    methods: list[str] = field(default_factory=list)
    """Those that ran, in order."""
    labels: Labels = "imu"
    balance_lambda: float = DEFAULT_LAMBDA
    first_model: bytes | None = None
    leg: LegInfo | None = None
    knee: list[KneeStride] = field(default_factory=list)
    """The steady strides."""
    tuning: TuningState | None = None
    """At the last of them, since the target follows the walking speed."""
    frames_lost: int = 0

    @property
    def start_s(self) -> float:
        return float(self.recording.time_s[0])

    @property
    def duration_s(self) -> float:
        return float(self.recording.time_s[-1]) - self.start_s

    def scored(self, time_s: np.ndarray, speed_mps: np.ndarray) -> Scored:
        return score(time_s, speed_mps, self.recording.time_s, self.recording.speed_ref_mps)

    @property
    def live(self) -> Scored | None:
        if (estimates := self.tables.get("estimates")) is None:
            return None
        return self.scored(estimates.time_s.to_numpy(), estimates.speed_mps.to_numpy())


def read_walk(path: Path, side: Side | None = None) -> Walk | None:
    """None for a file of the recorder's that ended before its first frame."""
    if not is_our_mcap(path):
        recording = read_recording(path, side=side)
        return Walk(recording.name, recording, _strides(recording))
    trial, tables = trial_tables(path)
    if "frames" not in tables:
        return None
    recording = trial.recording()
    tables["frames"] = tables["frames"].select(["time_s", "fault"])
    learning = trial.messages(LearningState)
    settings = json.loads(trial.metadata["settings"])
    first = learning[0].model_dump() if learning else settings
    knee = [stride for stride in trial.messages(KneeStride) if stride.steady]
    states = trial.messages(TuningState) if knee else []
    return Walk(
        name=trial.metadata["trial"] or "Outside a trial",
        recording=recording,
        strides=_strides(recording),
        is_named=bool(trial.metadata["trial"]),
        metadata=trial.metadata,
        tables={name: table.to_pandas() for name, table in tables.items()},
        methods=list(dict.fromkeys(_method(state) for state in learning)) or [settings["method"]],
        labels=first["labels"],
        balance_lambda=first["balance_lambda"],
        first_model=next(iter(trial.models.values()), None),
        leg=next(reversed(trial.messages(LegInfo)), None),
        knee=knee,
        tuning=min(states, key=lambda s: abs(s.leg_time_s - knee[-1].leg_time_s), default=None),
        frames_lost=len(recording.time_s) - len(trial.tables[SensorFrame]),
    )


def _method(state: LearningState) -> str:
    return f"{state.method} (frozen)" if state.frozen else state.method


def _strides(recording: Recording) -> pd.DataFrame:
    columns = ["start_s", "end_s", "speed_mps", "speed_sd_mps"]
    labelled = []
    with suppress(InputError):  # No IMU.
        labelled = label_recording(recording, "imu", keep_channels=())
    rows = [[getattr(stride, name) for name in columns] for _, stride in labelled]
    return pd.DataFrame(rows, columns=columns, dtype=float)
