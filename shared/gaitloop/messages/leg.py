"""The fast path: what the sensor, the controller and the predictor say."""

from typing import Literal

from pydantic import Field

from gaitloop.choices import Assist
from gaitloop.control.impedance import LegImpedance, Phase
from gaitloop.messages.base import Message
from gaitloop.profile import Wearer


class SensorFrame(Message):
    tick: int
    time_s: float
    """On the input's own clock."""
    sample: dict[str, float]
    speed_ref_mps: float | None = None
    armed: bool = False
    fault: str | None = None
    """Why the leg is latched safe, and what to do about it."""
    fallback: bool = False
    """The sensor's own fallback, not a controller, set `applied`."""
    applied: LegImpedance | None = None
    """In force while this sample was taken, after the limits."""
    phase: Phase | None = None
    parameters_version: int | None = None
    """The phase and the parameters behind `applied`."""
    assist: Assist = "fixed"
    controller_id: str | None = None
    predictor_id: str | None = None
    """The lease holders' boot ids."""


class LegInfo(Message):
    """What changes seldom about the leg, and the sensor's running counts."""

    source: str
    hardware: str
    bears_a_person: bool
    channels: tuple[str, ...]
    wearer: Wearer
    armed: bool = False
    fault: str | None = None
    not_ready: str | None = None
    """Why arming would be refused now."""
    at_rest: bool = True
    """The knee has not swung for a second."""
    shadow_error_mps: float | None = None
    """The estimate's recent mean absolute error against the reference speed."""
    temperatures_c: dict[str, float] = Field(default_factory=dict)
    counts: dict[str, int] = Field(default_factory=dict)
    timing: dict[str, float] = Field(default_factory=dict)
    finished: bool = False


class ImpedanceCommand(Message):
    """The answer to one frame. From a controller without the lease, it is a bid for it."""

    tick: int
    time_s: float
    impedance: LegImpedance | None
    """None where the leg lacks the channels to be controlled."""
    phase: Phase | None = None
    parameters_version: int = 0
    in_step: bool = True
    """This controller has followed the gait long enough to take over."""
    estimate_mps: float | None = None
    """The fresh estimate that the controller had, whether or not it drives the assistance."""
    assist_speed_mps: float | None = None


class PredictorBid(Message):
    """A predictor is alive, and has read up to this tick."""

    tick: int
    estimating: bool


class SpeedEstimate(Message):
    tick: int
    time_s: float
    speed_mps: float = Field(ge=-1, le=5)
    speed_sd_mps: float = Field(default=0.0, ge=0)
    raw_speed_mps: float | None = None
    """The network's output, before the filter."""
    model_version: int = 0


class BeltSpeed(Message):
    speed_mps: float = Field(ge=0, le=5)


class Health(Message):
    service: str
    pid: int
    state: Literal["ok", "waiting", "failing"] = "ok"
    detail: str = ""
    latency_s: float | None = None
    """The mean age of the frames that it read lately; None if it reads none."""
    refused: int = 0
    """Messages and proposals turned away since it started."""
    scheduling: str = ""
    """The cores and priority that it was really granted."""
    in_charge: bool | None = None
    """Where only one of a service may act: True for that one, and False for one standing by."""
