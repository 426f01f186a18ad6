"""`--source sim`."""

from pydantic_settings import BaseSettings, SettingsConfigDict

from gaitloop.legs.simulated.belt import parse_profile
from gaitloop.legs.simulated.leg import SimulatedLeg
from gaitloop.profile import Wearer


class SimulatorSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="GAITLOOP_SIM_", env_ignore_empty=True)

    profile: str = "demo"
    repeat: bool = True


def open_simulated(wearer: Wearer) -> SimulatedLeg:
    settings = SimulatorSettings()
    return SimulatedLeg(wearer, parse_profile(settings.profile), repeat=settings.repeat)
