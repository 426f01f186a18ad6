"""What an operator can ask for. Each action names the service that carries it out."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from gaitloop.choices import LAMBDA_RANGE, Assist, Joint, Method, Side
from gaitloop.control.impedance import Offset, Phase
from gaitloop.messages.base import Message, Strict


class Action(Strict):
    service: ClassVar[str]


class LegAction(Action):
    """Travels on the sensor's own socket, so it needs neither the broker nor Redis."""

    service = "sensor"


class Stop(LegAction):
    kind: Literal["stop"] = "stop"


class Arm(LegAction):
    kind: Literal["arm"] = "arm"


class Home(LegAction):
    kind: Literal["home"] = "home"


class SetAssist(LegAction):
    kind: Literal["assist"] = "assist"
    assist: Assist


class DriveBelt(LegAction):
    kind: Literal["belt"] = "belt"
    speed_mps: float = Field(ge=0, le=1.4)


class ChooseWearer(LegAction):
    """Creates the wearer if they are new. Fields left as None keep their stored values."""

    kind: Literal["wearer"] = "wearer"
    id: str
    mass_kg: float | None = None
    height_m: float | None = None
    side: Side | None = None


class RecorderAction(Action):
    service = "recorder"


class StartTrial(RecorderAction):
    kind: Literal["start-trial"] = "start-trial"
    name: str = Field(min_length=1, max_length=200)


class EndTrial(RecorderAction):
    kind: Literal["end-trial"] = "end-trial"


class AddNote(RecorderAction):
    kind: Literal["note"] = "note"
    text: str = Field(min_length=1, max_length=4000)


class LearningAction(Action):
    service = "backward-estimator"


class SetLearning(LearningAction):
    """Fields left as None stay as they are."""

    kind: Literal["learning"] = "learning"
    method: Method | None = None
    balance_lambda: float | None = Field(default=None, ge=LAMBDA_RANGE[0], le=LAMBDA_RANGE[1])
    frozen: bool | None = None
    frozen_speeds_mps: tuple[float, ...] | None = None


class RollBackModel(LearningAction):
    kind: Literal["roll-back"] = "roll-back"
    version: int | None = Field(default=None, ge=0)
    """None for the model before the present one."""


class RestartLearning(LearningAction):
    """Start again from a pretrained model, with empty bins. Earlier versions can be restored."""

    kind: Literal["restart-learning"] = "restart-learning"
    model: str | None = None
    """A file on the leg's host; None for the model that the services started with."""


class TuningAction(Action):
    service = "irl-tuner"


class Tune(TuningAction):
    kind: Literal["tune"] = "tune"
    do: Literal["start", "pause", "resume", "revert"]


class EditImpedance(TuningAction):
    kind: Literal["edit-impedance"] = "edit-impedance"
    joint: Joint
    phase: Phase
    offset: Offset


class UndoImpedance(TuningAction):
    kind: Literal["undo-impedance"] = "undo-impedance"


class DirectProtocol(Action):
    service = "console"
    kind: Literal["protocol"] = "protocol"
    do: Literal["open", "start", "pause", "at-speed", "close"]
    name: str | None = Field(default=None, max_length=1000)
    """The protocol to open, or the trial to start."""


AnyAction = Annotated[
    Stop | Arm | Home | SetAssist | DriveBelt | ChooseWearer
    | StartTrial | EndTrial | AddNote
    | SetLearning | RollBackModel | RestartLearning
    | Tune | EditImpedance | UndoImpedance | DirectProtocol,
    Field(discriminator="kind"),
]  # fmt: skip


class Request(Message):
    request_id: str = Field(max_length=64)
    action: AnyAction


class Ack(Message):
    request_id: str
    service: str
    ok: bool
    detail: str
