"""A trial's messages as flat tables, all on the frames' clock."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pydantic_core import to_json

from gaitloop.channels import CHANNELS, INTACT_KNEE
from gaitloop.messages.actions import Ack, AddNote, Request
from gaitloop.messages.base import HEADER, Message
from gaitloop.messages.learning import ModelReady, RoundReport, StrideLabel
from gaitloop.messages.leg import SensorFrame, SpeedEstimate
from gaitloop.messages.tuning import KneeStride, Parameters
from gaitloop.recordings.mcap import Trial, read_trial

Row = dict[str, Any]

EVENTS: dict[str, type[Message]] = {
    "strides": StrideLabel,
    "rounds": RoundReport,
    "models": ModelReady,
    "knee": KneeStride,
}
FRAME_STATE = ("tick", "phase", "armed", "fallback", "fault", "assist", "parameters_version")


def trial_tables(path: Path) -> tuple[Trial, dict[str, pa.Table]]:
    """The tables that have rows."""
    trial = read_trial(path, (SensorFrame, SpeedEstimate))
    tables = {}
    if SensorFrame in trial.tables:
        tables["frames"] = _frames(trial.tables[SensorFrame])
    if SpeedEstimate in trial.tables:
        estimates = trial.tables[SpeedEstimate]
        names = [name for name in SpeedEstimate.model_fields if name not in {*HEADER, "tick"}]
        tables["estimates"] = estimates.select(names)
    for name, events in _events(trial):
        if events:
            times_s = _frame_times_s(trial, [message.leg_time_s for message, _ in events])
            rows = [{"time_s": t, **row} for t, (_, row) in zip(times_s, events, strict=True)]
            tables[name] = pa.Table.from_struct_array(pa.array(rows))
    return trial, tables


def _frames(frames: pa.Table) -> pa.Table:
    columns = {"time_s": frames["time_s"]}
    if frames["speed_ref_mps"].null_count < len(frames):
        columns["speed_ref_mps"] = frames["speed_ref_mps"]
    for channel in (*CHANNELS, INTACT_KNEE):
        if f"sample.{channel}" in frames.column_names:
            columns[channel] = frames[f"sample.{channel}"].cast(pa.float32())
    columns |= {name: frames[name] for name in FRAME_STATE}
    columns["fault"] = columns["fault"].cast(pa.string())
    for name in frames.column_names:
        if name.startswith("applied."):
            columns[name.replace(".", "_")] = frames[name].cast(pa.float32())
    return pa.table(columns)


def _events(trial: Trial) -> Iterator[tuple[str, list[tuple[Message, Row]]]]:
    for name, model in EVENTS.items():
        yield name, [(message, _fields(message)) for message in trial.messages(model)]
    repeats = groupby(trial.messages(Parameters), lambda parameters: parameters.version)
    changes = [next(same) for _, same in repeats]
    yield "impedance", [(message, _fields(message)) for message in changes]

    requests = trial.messages(Request)
    yield "notes", [(r, {"text": r.action.text}) for r in requests if isinstance(r.action, AddNote)]
    acks = {ack.request_id: ack for ack in trial.messages(Ack)}
    yield (
        "actions",
        [
            (request, _action(request, acks.get(request.request_id)))
            for request in requests
            if not isinstance(request.action, AddNote)
        ],
    )


def _action(request: Request, ack: Ack | None) -> Row:
    arguments = request.action.model_dump(exclude={"kind"}, exclude_none=True)
    return {
        "action": request.action.kind,
        "arguments": to_json(arguments).decode() if arguments else "",
        "ok": ack.ok if ack else None,
        "answer": ack.detail if ack else "",
    }


def _fields(message: Message) -> Row:
    return dict(_flattened("", message.model_dump(mode="json", exclude=HEADER)))


def _flattened(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flattened(f"{name}_{key}" if name else str(key), inner)
    else:
        yield name, value


def _frame_times_s(trial: Trial, leg_times_s: list[float]) -> list[float | None]:
    if SensorFrame not in trial.tables:
        return [None] * len(leg_times_s)
    frames = trial.tables[SensorFrame]
    clocks = frames["leg_time_s"].to_numpy(), frames["time_s"].to_numpy()
    return np.interp(leg_times_s, *clocks).round(3).tolist()
