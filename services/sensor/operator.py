"""Carrying out what an operator asks of the leg."""

from pydantic import BaseModel, ValidationError

from gaitloop.choices import Assist
from gaitloop.errors import InputError
from gaitloop.files import write_atomically
from gaitloop.legs.steward import Steward
from gaitloop.messages.actions import Arm, ChooseWearer, DriveBelt, Home, LegAction, SetAssist, Stop
from gaitloop.profile import Profile, Wearer
from gaitloop.settings import Settings


class Choices(BaseModel):
    """What a sensor that is started again goes on with. Being armed is never among them."""

    wearer_id: str
    assist: Assist | None


def earlier_choices(settings: Settings) -> Choices | None:
    if not settings.resume_file.exists():
        return None
    return Choices.model_validate_json(settings.resume_file.read_bytes())


def remember_choices(settings: Settings, choices: Choices) -> None:
    write_atomically(settings.resume_file, choices.model_dump_json().encode())


def carry_out(action: LegAction, steward: Steward, settings: Settings) -> str:
    match action:
        case Stop():
            steward.stop("stopped by the operator: arm to go on")
            return "stopped; the belt is not"
        case Arm():
            steward.arm()
            return "armed"
        case Home():
            steward.home()
            return "homing: keep clear of the leg"
        case DriveBelt():
            steward.leg.drive_belt(action.speed_mps)
            return f"the belt is going to {action.speed_mps:g} m/s"
        case SetAssist():
            steward.set_assist(action.assist)
            return f"assistance follows: {action.assist}"
        case ChooseWearer():
            return _choose_wearer(action, steward, settings)
    raise InputError(f"the sensor cannot do {action!r}")


def _choose_wearer(action: ChooseWearer, steward: Steward, settings: Settings) -> str:
    # Checked before the disk is touched, which a tick of an armed leg must never wait on.
    steward.require_stopped("changing its wearer")
    try:
        profile = Profile(settings.profiles_dir, action.id)
        given = action.model_dump(exclude={"kind"}, exclude_none=True)
        wearer = Wearer.model_validate(profile.load_wearer().model_dump() | given)
        profile.save_wearer(wearer)
    except ValidationError as error:
        raise InputError.from_validation(error, "wearer") from None
    except OSError as error:
        raise InputError(f"cannot keep the profile of {action.id}: {error.strerror}") from None
    steward.fit(wearer)
    return f"the wearer is {wearer.id}"
