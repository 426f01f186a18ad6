"""The report's figures. Time runs from the start of each recording."""

import html
from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from gaitloop.learning.scoring import Scored
from gaitloop.messages.tuning import KneeStride
from gaitloop.studies.visit.walks import Walk

MAX_POINTS = 3000
KNEE_STRIDES = 8
BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#8a939d"
METHOD_COLOURS = {
    "default": BLUE,
    "none": GREY,
    "conventional": "#e69f00",
    "sp": "#009e73",
    "sp-dynamic": "#cc79a7",
}


def _figure(x_title: str, y_title: str, height: int = 380) -> go.Figure:
    figure = go.Figure()
    legend = {"orientation": "h", "y": 1.02, "yanchor": "bottom"}
    figure.update_layout(xaxis_title=x_title, yaxis_title=y_title, height=height, legend=legend)
    return figure


def _line(walk: Walk, time_s: np.ndarray, values: np.ndarray, **style: object) -> go.Scatter:
    """Thinned, and broken where there are no values."""
    step = len(time_s) // MAX_POINTS + 1
    gaps = np.unique(np.flatnonzero(np.diff(time_s) > 0.5) // step + 1)
    x, y = (np.insert(each[::step], gaps, np.nan) for each in (time_s - walk.start_s, values))
    return go.Scatter(x=x.astype(np.float32), y=y.astype(np.float32), mode="lines", **style)


def _speed_axes(walk: Walk) -> go.Figure:
    figure = _figure("time (s)", "walking speed (m/s)")
    figure.update_yaxes(rangemode="tozero", showgrid=True, hoverformat=".2f")
    figure.update_xaxes(range=(0, walk.duration_s))
    if (reference := walk.recording.speed_ref_mps) is not None:
        line = {"color": "black", "width": 2}
        figure.add_trace(_line(walk, walk.recording.time_s, reference, name="reference", line=line))
    return figure


def speed_figure(walk: Walk) -> go.Figure:
    figure = _speed_axes(walk)
    if live := walk.live:
        line = {"color": BLUE, "width": 1.5}
        figure.add_trace(_line(walk, live.time_s, live.speed_mps, name="leg's estimate", line=line))
    strides = walk.strides
    figure.add_scatter(
        x=(strides.start_s + strides.end_s) / 2 - walk.start_s,
        y=strides.speed_mps,
        name="each stride, from the IMU",
        mode="markers",
        marker={"color": ORANGE, "size": 5},
    )
    if (notes := walk.tables.get("notes")) is not None:
        for number, (time_s, text) in enumerate(zip(notes.time_s, notes.text, strict=True), 1):
            at_s = time_s - walk.start_s
            figure.add_vline(at_s, line={"color": GREY, "dash": "dot", "width": 1}, opacity=1)
            figure.add_annotation(
                x=at_s,
                y=0.02,
                yref="paper",
                text=f"note {number}",
                hovertext=html.escape(text[:120], quote=False),
                showarrow=False,
                bgcolor="white",
            )
    return figure.update_layout(showlegend=True)


def methods_figure(walk: Walk, replays: Mapping[str, Scored]) -> go.Figure:
    figure = _speed_axes(walk)
    for method, scored in replays.items():
        line = {"color": METHOD_COLOURS.get(method), "width": 1.2}
        figure.add_trace(_line(walk, scored.time_s, scored.speed_mps, name=method, line=line))
    return figure


def _named(walk: Walk, end: str, strides: Sequence[KneeStride]) -> str:
    name = f"{end} {len(strides)} steady strides"
    if walk.strides.empty:
        return name
    speeds = np.interp([each.end_s for each in strides], walk.strides.end_s, walk.strides.speed_mps)
    return f"{name}, at {speeds.mean():.1f} m/s"


def knee_figure(walk: Walk) -> go.Figure | None:
    curves = np.degrees([stride.curve_rad for stride in walk.knee])
    if len(curves) < 2:
        return None
    figure = _figure("share of the stride, from heel strike (%)", "knee flexion (degrees)")
    figure.update_yaxes(showgrid=True, hoverformat=".1f")
    count = min(KNEE_STRIDES, len(curves) // 2)
    ends = ("first", slice(count), ORANGE), ("last", slice(-count, None), BLUE)
    lines = [
        (_named(walk, end, walk.knee[part]), curves[part].mean(axis=0), {"color": colour})
        for end, part, colour in ends
    ]
    if walk.tuning and walk.tuning.target_curve_rad:
        target = np.degrees(walk.tuning.target_curve_rad)
        lines.insert(0, ("target", target, {"color": "black", "dash": "dash"}))
    for name, curve, line in lines:
        figure.add_scatter(x=np.linspace(0, 100, len(curve)), y=curve, name=name, line=line)
    return figure
