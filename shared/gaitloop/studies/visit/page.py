"""The page: an overview, then each trial's speed, methods, knee and events."""

from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np
import pandas as pd

from gaitloop.control.impedance import Phase
from gaitloop.errors import InputError
from gaitloop.learning.scoring import Scored
from gaitloop.speed.model import SpeedModel
from gaitloop.studies.report import Report
from gaitloop.studies.visit.figures import KNEE_STRIDES, knee_figure, methods_figure, speed_figure
from gaitloop.studies.visit.replays import replay
from gaitloop.studies.visit.walks import Walk

MIN_STRIDES = 5
"""With fewer, a stretch outside any trial is only waiting, and there is nothing to replay."""
METHODS = {
    "default": "gaitloop's own",
    "none": "no learning",
    "conventional": "fine-tuning on recent strides",
    "sp": "stability-plasticity control",
    "sp-dynamic": "the same, setting its own balance",
}


def build_report(
    title: str, walks: Sequence[Walk], model: SpeedModel | None, replaying: bool
) -> Report:
    report = Report(f"Walking report: {title}")
    if about := _about(walks[0]):
        report.text(about)
    overview = pd.DataFrame([_overview(walk) for walk in walks])
    report.table(overview.loc[:, (overview != "").any()])
    report.text(
        "Speed, stride length and cadence are means over the strides that the leg's IMU could "
        "measure. The error is the mean absolute difference between the leg's live estimate and "
        "the reference speed, such as the treadmill's."
    )
    for walk in walks:
        events = _events(walk)
        walked = len(walk.strides) >= MIN_STRIDES
        if not (walk.is_named or walked or len(events) or len(walks) == 1):
            continue
        report.heading(" ".join(filter(None, (_clock(walk), walk.name))))
        report.text(_story(walk))
        report.figure(speed_figure(walk))
        if len(events):
            report.table(events)
        _add_knee(report, walk)
        if walked and replaying:
            _add_methods(report, walk, model)
    return report


def _about(walk: Walk) -> str:
    if not walk.metadata:
        return ""
    facts = [f"Recorded on {walk.metadata['started'][:10]}"]
    if walk.leg:
        wearer = walk.leg.wearer
        kinds = {"sim": "a simulated wearer", "osl": "the Open Source Leg"}
        other = "the leg" if walk.leg.bears_a_person else "a replay of"
        facts[0] += " from " + kinds.get(walk.leg.source, f"{other} {walk.leg.source}")
        sizes = (
            wearer.mass_kg and f"{wearer.mass_kg:g} kg",
            wearer.height_m and f"{wearer.height_m:g} m",
        )
        facts.append(", ".join([f"{wearer.side.capitalize()} leg", *(s for s in sizes if s)]))
    return ". ".join([*facts, f"gaitloop {walk.metadata['software_version']}."])


def _clock(walk: Walk) -> str:
    return walk.metadata.get("started", "")[11:19]


def _minutes(seconds: float) -> str:
    return "{}:{:02d}".format(*divmod(round(seconds), 60))


def _number(value: float | None, digits: int) -> str:
    return "" if value is None or np.isnan(value) else f"{value:.{digits}f}"


def _overview(walk: Walk) -> dict[str, str]:
    strides, live = walk.strides, walk.live
    durations_s = strides.end_s - strides.start_s
    return {
        "start": _clock(walk),
        "trial": walk.name,
        "duration": _minutes(walk.duration_s),
        "strides": str(len(strides)),
        "speed (m/s)": _number(strides.speed_mps.mean(), 2),
        "stride length (m)": _number((strides.speed_mps * durations_s).mean(), 2),
        "cadence (steps/min)": _number((120 / durations_s).mean(), 0),
        "error (m/s)": _number(live.error_mps() if live else None, 3),
    }


def _story(walk: Walk) -> str:
    if not walk.metadata:
        return "This file was not recorded by gaitloop, so it holds no live estimate."
    source = "labels from the IMU" if walk.labels == "imu" else "the reference as labels"
    sentences = [f"Speed method: {', then '.join(walk.methods)}, with {source}."]
    if (rounds := walk.tables.get("rounds")) is not None:
        sentences.append(f"{rounds.accepted.sum()} of {len(rounds)} model updates were accepted.")
    sentences.append(f"{walk.frames_lost or 'No'} sensor frames were lost.")
    return " ".join([*sentences, f"File: {walk.recording.name}.mcap."])


def _events(walk: Walk) -> pd.DataFrame:
    rows = []
    empty = pd.DataFrame()
    for number, note in enumerate(walk.tables.get("notes", empty).itertuples(), 1):
        rows.append((note.time_s, f"note {number}", note.text))
    for action in walk.tables.get("actions", empty).itertuples():
        outcome = "refused: " if action.ok is False else ""
        rows.append((action.time_s, action.action, outcome + (action.answer or action.arguments)))
    if (frames := walk.tables.get("frames")) is not None:
        faults = zip(frames.time_s, frames.fault.fillna(""), strict=True)
        onsets = (next(same) for _, same in groupby(faults, lambda pair: pair[1]))
        rows += [(time_s, "LEG STOPPED", fault) for time_s, fault in onsets if fault]
    rows.sort(key=lambda row: row[0])
    timed = [(f"{time_s - walk.start_s:.0f}", *rest) for time_s, *rest in rows]
    return pd.DataFrame(timed, columns=["time (s)", "event", "detail"])


def _add_knee(report: Report, walk: Walk) -> None:
    if not (figure := knee_figure(walk)):
        return
    report.heading("Knee", level=3)
    report.figure(figure)
    if not walk.tuning:
        return
    last = walk.knee[-KNEE_STRIDES:]
    tuning = walk.tuning
    report.text(
        f"Tuning at the end: {tuning.state}. The table covers the last {len(last)} strides."
    )
    columns = {
        "peak (degrees)": np.degrees(np.mean([stride.peaks_rad for stride in last], axis=0)),
        "target peak": np.degrees(tuning.target_peaks_rad),
        "duration (% of stride)": 100 * np.mean([stride.durations for stride in last], axis=0),
        "target duration": 100 * np.array(tuning.target_durations),
    }
    table = pd.DataFrame(columns).map("{:.1f}".format)
    table.insert(0, "phase", [phase.label for phase in Phase])
    report.table(table)


def _add_methods(report: Report, walk: Walk, model: SpeedModel | None) -> None:
    report.heading("Speed estimators compared", level=3)
    try:
        replays = replay(walk, model)
    except InputError as error:
        report.text(f"The replays are left out: {error}.")
        return
    start = "the given model" if model else "the model that this recording began with"
    if not (model or walk.first_model):
        start = "the simulated leg's model"
    report.text(
        f"Each method is replayed on the same walk, from {start} and with no earlier strides. "
        "A replay cannot show how another estimate would have changed the gait. "
        "Click a name to hide its line."
    )
    report.figure(methods_figure(walk, replays))
    if walk.recording.speed_ref_mps is not None:
        report.table(_errors(walk, replays))


def _errors(walk: Walk, replays: Mapping[str, Scored]) -> pd.DataFrame:
    runs = [(method, METHODS.get(method, ""), scored) for method, scored in replays.items()]
    if live := walk.live:
        runs.insert(0, ("as it ran", ", then ".join(walk.methods), live))
    names = {
        "mean_absolute_error_mps": "error (m/s)",
        "first_20_s_error_mps": "first 20 s",
        "last_20_s_error_mps": "last 20 s",
    }
    return pd.DataFrame(
        {"method": method, "": what}
        | {n: _number(scored.summary()[k], 3) for k, n in names.items()}
        for method, what, scored in runs
    )
