"""Our counterparts of Liu et al.'s Figs. 3 to 8."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from gaitloop.control.impedance import Phase
from gaitloop.legs.simulated.gait import normal_curve_deg
from gaitloop.studies.tuning.experiments import Run
from gaitloop.tuning.bounds import TOLERANCE
from gaitloop.tuning.features import CURVE_POINTS, DURATION, PEAK, Array

PHASES = [phase.label.capitalize() for phase in Phase]
FEATURES = {PEAK: "Peak error (degrees)", DURATION: "Duration error (%)"}
BLUE, ORANGE, GREY, RED = "#1f6fb2", "#e08214", "#999999", "#b2182b"
PERCENT = np.arange(CURVE_POINTS)


def trials_of(runs: list[Run], iteration: int = -1) -> pd.DataFrame:
    return pd.DataFrame([trial for run in runs for trial in run[iteration]["trials"]])


def final_weights(runs: list[Run]) -> Array:
    return np.array([run[-1]["weights"] for run in runs])


def _bars(name: str, x: Any, samples: Array, colour: str, **more: Any) -> go.Bar:
    error = {"array": samples.std(axis=0)}
    return go.Bar(
        name=name, x=x, y=samples.mean(axis=0), error_y=error, marker_color=colour, **more
    )


def margins(runs: list[Run]) -> go.Figure:
    figure = go.Figure()
    for run in runs:
        margin = [np.linalg.norm(iteration["expectations"]) for iteration in run]
        figure.add_scatter(x=np.arange(len(run)) + 1, y=margin, line_color=BLUE, opacity=0.5)
    figure.update_xaxes(title="IRL iteration", dtick=1)
    figure.update_yaxes(title="‖μ* - μ‖", type="log", dtick="D2")
    return figure.update_layout(showlegend=False)


def weights(runs: list[Run]) -> go.Figure:
    peak, duration = np.moveaxis(final_weights(runs), 2, 0)
    bars = _bars("Peak", PHASES, peak, BLUE), _bars("Duration", PHASES, duration, ORANGE)
    return go.Figure(bars).update_yaxes(title="Weight")


def error_traces(runs: list[Run]) -> go.Figure:
    figure = make_subplots(2, 4, shared_xaxes=True, shared_yaxes=True, subplot_titles=PHASES)
    # One trace a panel, broken between trials by NaN, keeps the page light.
    trials = [np.array([*errors, np.full((4, 2), np.nan)]) for errors in trials_of(runs).errors]
    updates = np.concatenate([np.arange(len(errors)) + 1 for errors in trials])
    errors = np.concatenate(trials)
    for phase, kind in np.ndindex(4, 2):
        panel = {"row": kind + 1, "col": phase + 1}
        line = {"color": BLUE, "width": 0.5}
        figure.add_scatter(x=updates, y=errors[:, phase, kind], mode="lines", line=line, **panel)
        for bound in (-TOLERANCE[phase, kind], TOLERANCE[phase, kind]):
            figure.add_hline(
                bound, line={"color": ORANGE, "dash": "dash", "width": 2}, opacity=1, **panel
            )
        figure.update_yaxes(title=FEATURES[kind], range=[-12, 12], row=kind + 1, col=1)
    return figure.update_xaxes(title="Update", row=2).update_layout(showlegend=False, height=560)


def convergence(runs: list[Run]) -> go.Figure:
    trials, updates = trials_of(runs), np.arange(61)
    share = [100 * (trials.converged & (trials.updates <= n)).mean() for n in updates]
    figure = go.Figure(go.Scatter(x=updates, y=share, name="Ours", line_color=BLUE))
    figure.add_scatter(
        x=[20, 30],
        y=[72, 94.3],
        name="Published",
        mode="markers",
        marker={"color": RED, "size": 11},
    )
    return figure.update_xaxes(title="Updates").update_yaxes(title="Trials converged (%)")


def before_and_after(runs: list[Run]) -> go.Figure:
    figure = make_subplots(1, 2)
    for name, iteration, colour in (("Initial policy", 0, GREY), ("Final policy", -1, BLUE)):
        errors = np.abs(trials_of(runs, iteration).last_errors.tolist())
        for kind, title in FEATURES.items():
            bars = _bars(name, PHASES, errors[..., kind], colour, showlegend=kind == PEAK)
            figure.add_trace(bars, 1, kind + 1).update_yaxes(title=title, col=kind + 1)
    return figure


def against_manual(bilevel: list[Run], manual: dict[float, list[Run]]) -> go.Figure:
    figure = make_subplots(2, 1, shared_xaxes=True)
    costs = {f"{ratio:g}": runs for ratio, runs in manual.items()} | {"Bilevel": bilevel}
    for name, runs in costs.items():
        trials, colour = trials_of(runs), BLUE if runs is bilevel else ORANGE
        updates = trials.updates[trials.converged == 1].to_numpy()
        if len(updates):
            figure.add_trace(_bars(name, [name], updates[:, None], colour), 1, 1)
        figure.add_bar(
            x=[name], y=[100 * trials.converged.mean()], marker_color=colour, row=2, col=1
        )
    figure.update_xaxes(type="category", categoryorder="array", categoryarray=list(costs))
    figure.update_xaxes(title="Peak weight over duration weight", row=2)
    figure.update_yaxes(title="Updates", row=1).update_yaxes(title="Converged (%)", row=2)
    return figure.update_layout(showlegend=False, height=520)


def knee_curves(bilevel: list[Run], manual: list[Run]) -> go.Figure:
    """Both begin with the same random policy."""
    manual = [first[:1] + run for first, run in zip(bilevel, manual, strict=False)]
    titles = [f"Iteration {n}" for n in range(1, 5)]
    figure = make_subplots(2, 4, shared_yaxes=True, subplot_titles=titles, row_heights=[2, 1])
    normative = normal_curve_deg("knee", PERCENT / 100)
    for column in range(1, 5):
        top = {"row": 1, "col": column, "showlegend": column == 1}
        figure.add_scatter(x=PERCENT, y=normative, name="Normative", line_color=RED, **top)
        for name, runs, colour in (("Manual", manual, ORANGE), ("Bilevel", bilevel, BLUE)):
            # A run that has already stopped keeps its final policy.
            curves = np.concatenate([run[:column][-1]["curves_deg"] for run in runs])
            figure.add_scatter(
                x=PERCENT, y=curves.mean(axis=0), name=name, line_color=colour, **top
            )
            rmse = np.sqrt(((curves - normative) ** 2).mean(axis=1, keepdims=True))
            figure.add_trace(_bars(name, [name], rmse, colour, showlegend=False), 2, column)
    figure.update_xaxes(title="% of stride", row=1)
    figure.update_yaxes(title="Knee (degrees)", row=1, col=1)
    return figure.update_yaxes(title="RMSE (degrees)", row=2, col=1).update_layout(height=620)
