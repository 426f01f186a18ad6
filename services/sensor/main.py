import gc
import time
from contextlib import closing

from pydantic_settings import BaseSettings, SettingsConfigDict

from gaitloop.bus.endpoints import claim
from gaitloop.channels import RATE_HZ
from gaitloop.legs.opening import open_leg
from gaitloop.legs.steward import Steward
from gaitloop.messages.learning import StrideLabel
from gaitloop.messages.leg import BeltSpeed, Health
from gaitloop.profile import Profile
from gaitloop.settings import Settings

from .link import SensorLink
from .loop import Loop
from .operator import Choices, earlier_choices, remember_choices

_PATIENCE_S = 120.0


class SensorSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="GAITLOOP_SENSOR_")

    waits_for: str = "controller predictor recorder backward-estimator irl-tuner"
    """A simulated or replayed walk begins when these are ready, so that they miss none of it."""


def wait_for_services(link: SensorLink, loop: Loop) -> None:
    settings = SensorSettings()
    missing, until_s = set(settings.waits_for.split()), time.monotonic() + _PATIENCE_S
    link.subscribe(Health)
    while missing and link.running and time.monotonic() < until_s:
        link.report("waiting", f"for {', '.join(sorted(missing))}")
        loop.idle(finished=False)
        while message := link.receive(0):
            if isinstance(message, Health) and message.state != "waiting":
                missing.discard(message.service)
    link.unsubscribe(Health)
    link.report("ok")


def walk(link: SensorLink, loop: Loop, steward: Steward) -> None:
    duration_s = link.settings.duration_s or float("inf")
    link.subscribe(BeltSpeed, StrideLabel)
    gc.freeze()  # What is loaded by now stays, so a collection need not walk it in mid-tick.
    while link.running and steward.guard.tick + 1 < duration_s * RATE_HZ and loop.tick():
        pass
    # The last impedance holds the knee straight, which would trip someone still walking.
    if steward.leg.bears_a_person:
        steward.stop("the run is over: stop the belt and stand still")
        while link.running and not steward.guard.at_rest and loop.tick():
            pass


def serve(settings: Settings) -> None:
    with claim(settings, "sensor"), SensorLink(settings) as link:
        earlier = earlier_choices(settings)
        choices = earlier or Choices(wearer_id=settings.wearer, assist=settings.assist)
        profile = Profile(settings.profiles_dir, choices.wearer_id)
        with closing(open_leg(settings.source, profile.load_wearer())) as leg:
            steward = Steward(leg, settings.source, choices.assist)
            starts_itself = earlier is None and not leg.bears_a_person
            try:
                if earlier:
                    steward.stop("the sensor service started again: check the leg, then arm it")
                else:
                    remember_choices(settings, choices)
                    profile.save_wearer(profile.load_wearer())
                loop = Loop(link, steward, arms_itself=starts_itself)
                if starts_itself:
                    wait_for_services(link, loop)
                walk(link, loop, steward)
            finally:
                steward.leave_safe()
            loop.idle(finished=True)
            while link.running:
                loop.idle(finished=True)
