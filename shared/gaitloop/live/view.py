"""The terminal's picture of a running leg."""

from rich.console import Group
from rich.table import Table
from rich.text import Text

from gaitloop.live.watch import Watch
from gaitloop.messages.learning import LearningState
from gaitloop.messages.leg import LegInfo, SensorFrame, SpeedEstimate
from gaitloop.messages.tuning import TuningState
from gaitloop.roster import SERVICES

_SHOWN_FOR_S = 1.0
_COLOURS = {"ok": "green", "waiting": "yellow", "failing": "red"}


def view(watch: Watch) -> Group:
    facts = Table.grid(padding=(0, 2))
    for label, value in describe(watch).items():
        alarm = label == "leg" and "STOPPED" in value
        facts.add_row(Text(label, "dim"), Text(value, "bold white on red" if alarm else ""))
    return Group(facts, _services(watch))


def describe(watch: Watch) -> dict[str, str]:
    info, frame = watch.fresh(LegInfo), watch.latest(SensorFrame, _SHOWN_FOR_S)
    if info is None:
        return {"leg": "no word from the sensor"}
    facts = {"wearer": info.wearer.id, "leg": _leg_state(info)}
    if frame:
        phase = "none" if frame.phase is None else frame.phase.label
        estimate = watch.latest(SpeedEstimate, _SHOWN_FOR_S)
        facts |= {
            "time": f"{frame.time_s:.1f} s",
            "phase": "fallback" if frame.fallback else phase,
            "true speed": _speed(frame.speed_ref_mps),
            "estimate": _speed(estimate.speed_mps if estimate else None),
            "assist": frame.assist,
        }
    if info.shadow_error_mps is not None:
        facts["recent error"] = f"{info.shadow_error_mps:.3f} m/s"
    if learning := watch.fresh(LearningState):
        facts["model"] = (
            f"version {learning.model_version}, method {learning.method}, "
            f"{learning.strides} strides{', frozen' if learning.frozen else ''}"
        )
    if tuning := watch.fresh(TuningState):
        facts["knee"] = f"{tuning.state}, {tuning.updates} updates  {tuning.detail}".strip()
    return facts


def _leg_state(info: LegInfo) -> str:
    if info.armed:
        return "armed"
    return f"STOPPED: {info.fault}" if info.fault else f"not armed: {info.not_ready or 'ready'}"


def _speed(speed_mps: float | None) -> str:
    return "unknown" if speed_mps is None else f"{speed_mps:.2f} m/s"


def _services(watch: Watch) -> Table:
    table = Table("service", "state", "latency", "refused", "", box=None, padding=(0, 2, 0, 0))
    heard = watch.services()
    for health in heard:
        table.add_row(
            Text(health.service),
            Text(health.state, _COLOURS[health.state]),
            "" if health.latency_s is None else f"{health.latency_s * 1000:.1f} ms",
            str(health.refused),
            Text(health.detail),
        )
    for service in sorted(set(SERVICES) - {health.service for health in heard}):
        table.add_row(service, Text("silent", "red"))
    return table


def one_line(watch: Watch) -> str:
    return "; ".join(f"{label}: {value}" for label, value in describe(watch).items())
