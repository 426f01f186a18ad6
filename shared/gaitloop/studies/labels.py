"""How well strides are labelled, against a reference speed or measured stride lengths."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import plotly.express as px

from gaitloop.channels import LOAD, TICK_S, imu_channels
from gaitloop.errors import InputError
from gaitloop.legs.simulated.belt import parse_profile
from gaitloop.legs.simulated.closed_loop import simulate_walk
from gaitloop.legs.simulated.cohort import cohort_wearers
from gaitloop.progress import progress
from gaitloop.recordings.read import read_recording
from gaitloop.recordings.recording import Recording
from gaitloop.speed.labeller import label_recording
from gaitloop.studies.report import Report

SENSORS = {
    "foot and load cell": (*imu_channels("foot"), LOAD),
    "foot": imu_channels("foot"),
    "shank": imu_channels("shank"),
}
SIMULATED_PROFILE = "0.3:20,0.6:15,1.0:15,1.4:15,0.8:15,0.4:15"
WALKING_MPS = 0.25
"""Time with a faster reference counts as walking, which should have labels."""


def simulated_cohort(count: int) -> dict[str, list[Recording]]:
    profile = parse_profile(SIMULATED_PROFILE)
    wearers = progress(cohort_wearers(count, seed=0), "Simulating")
    return {wearer.id: [simulate_walk(wearer, profile).recording] for wearer in wearers}


def stride_errors(recording: Recording, channels: Sequence[str]) -> pd.DataFrame:
    """A row for each labelled stride that has a reference throughout."""
    if (reference := recording.speed_ref_mps) is None:
        raise InputError(f"{recording.name} has no speed_ref_mps to score labels against")
    alone = replace(recording, channels=tuple(channels), values=recording.select(channels))
    rows = []
    for at_s, stride in label_recording(alone, "imu", ()):
        during = reference[
            slice(*np.searchsorted(recording.time_s, [stride.start_s, stride.end_s]))
        ]
        walking_s = TICK_S * np.sum(during > WALKING_MPS)
        error = stride.speed_mps - during.mean()
        rows.append((during.mean(), error, stride.speed_sd_mps, at_s - stride.end_s, walking_s))
    columns = ["reference_mps", "error_mps", "sd_mps", "latency_s", "walking_s"]
    return pd.DataFrame(rows, columns=columns, dtype=float)


def score_wearer(recordings: Sequence[Recording], strides: pd.DataFrame) -> dict[str, float]:
    references = [each.speed_ref_mps for each in recordings if each.speed_ref_mps is not None]
    walking_s = TICK_S * np.sum(np.concatenate(references) > WALKING_MPS)
    scored = strides.dropna()
    errors = scored.error_mps.abs()
    return {
        "strides": len(scored),
        "error_mps": errors.mean(),
        "bias_mps": scored.error_mps.mean(),
        "labelled": strides.walking_s.sum() / walking_s,
        "within_1_sd": (errors < scored.sd_mps).mean(),
        "within_2_sd": (errors < 2 * scored.sd_mps).mean(),
        "latency_s": strides.latency_s.max(),
    }


def speed_study(
    report: Report, cohort: Mapping[str, Sequence[Recording]], tuned_on: Collection[str]
) -> pd.DataFrame:
    rows, points = [], []
    for wearer, recordings in progress(cohort.items(), "Labelling"):
        for sensors, channels in SENSORS.items():
            if usable := [each for each in recordings if set(channels) <= set(each.channels)]:
                strides = pd.concat([stride_errors(each, channels) for each in usable])
                group = "tuned on" if wearer in tuned_on else "others" if tuned_on else "all"
                names = {"sensors": sensors, "group": group, "wearer": wearer}
                rows.append(names | score_wearer(usable, strides))
                points.append(strides.dropna().assign(**names))
    if not rows:
        raise InputError("no recording has all six channels of a foot or shank IMU")
    wearers = pd.DataFrame(rows)
    how = dict.fromkeys(wearers.columns[3:], "mean") | {"strides": "sum", "latency_s": "max"}
    both = pd.concat([wearers, wearers.assign(group="all")]) if tuned_on else wearers
    summary = both.groupby(["sensors", "group"], as_index=False).agg(how)
    report.text(
        "Each stride's label against the mean reference speed during it, as means over wearers. "
        "`labelled` is the share of walking time inside labelled strides; the latency is the worst."
    )
    report.table(summary, "summary.csv")
    figure = px.scatter(
        pd.concat(points),
        x="reference_mps",
        y="error_mps",
        color="wearer",
        facet_col="sensors",
        opacity=0.5,
        render_mode="svg",
    )
    report.figure(figure.update_traces(marker_size=4))
    report.table(wearers, "wearers.csv")
    return summary


def length_study(report: Report, file: Path, lengths_file: Path) -> pd.DataFrame:
    """A measured stride is paired with the labelled one that holds its heel strike."""
    measured = pd.read_csv(lengths_file)
    if missing := {"side", "heel_strike_s", "stride_length_m"} - set(measured.columns):
        raise InputError(f"{lengths_file} lacks the columns {', '.join(sorted(missing))}")
    rows = []
    for side, strides in measured.groupby("side"):
        errors = [
            found.speed_mps * (found.end_s - found.start_s) - true.stride_length_m
            for _, found in label_recording(read_recording(file, side=side), "imu", ())
            for true in strides.itertuples()
            if found.start_s <= true.heel_strike_s < found.end_s
        ]
        rows.append((side, len(strides), len(errors), np.abs(errors).mean(), np.mean(errors)))
    table = pd.DataFrame(rows, columns=["side", "measured", "labelled", "error_m", "bias_m"])
    report.heading("Stride length")
    report.table(table, "lengths.csv")
    return table
