"""The simulated leg, the controller and a tuning session in one loop, without the services."""

from gaitloop.control.fallback import Fallback
from gaitloop.control.limits import Limiter
from gaitloop.control.responder import Responder
from gaitloop.legs.simulated.belt import parse_profile
from gaitloop.legs.simulated.leg import SimulatedLeg
from gaitloop.messages.leg import LegInfo, SensorFrame
from gaitloop.messages.tuning import Parameters
from gaitloop.profile import Wearer
from gaitloop.tuning import shipped
from gaitloop.tuning.session import TuningSession
from gaitloop.tuning.targets import LiveTarget


class LiveRig:
    def __init__(
        self, profile="1.1:600", wearer="guest", autostart=True, target=None, stored=None, **info
    ):
        self.leg = SimulatedLeg(Wearer(id=wearer), parse_profile(profile))
        self.leg.set_armed(True)
        usual = {"source": "sim", "hardware": "sim", "bears_a_person": False}
        self.info = LegInfo(channels=self.leg.channels, wearer=self.leg.wearer, **(usual | info))
        target = target or LiveTarget(shipped.speed_targets())
        stored = stored or Parameters(hardware=self.info.hardware)
        self.session = TuningSession(self.info, stored, target, autostart)
        self.responder = Responder(self.info)
        self.fallback = Fallback(self.info.hardware, self.leg.wearer)
        self.limiter = Limiter(self.info.hardware)
        self.frame_fields = {"armed": True, "assist": "reference"}
        self.tamper = lambda frame: frame
        """Changes what the session hears, not what the controller does."""
        self.strides, self.tick, self._in_force = [], 0, {}

    @property
    def state(self):
        return self.session.state()

    @property
    def parameters(self):
        return self.session.ledger.parameters

    def walk(self, seconds, until=lambda: False):
        for _ in range(round(seconds * 100)):
            if until() or (reading := self.leg.read()) is None:
                return
            self.tick += 1
            frame = SensorFrame(
                tick=self.tick,
                time_s=reading.time_s,
                sample=reading.sample,
                speed_ref_mps=reading.speed_ref_mps,
                **(self.frame_fields | self._in_force),
            )
            command = self.responder.respond(frame)
            supported = self.fallback.needs_support(frame.sample, command.impedance, command.phase)
            wanted = self.fallback.support if supported else command.impedance
            self.leg.apply(self.limiter.step(wanted, frame.sample))
            self._in_force = {
                "phase": command.phase,
                "parameters_version": command.parameters_version,
                "fallback": supported,
            }
            if stride := self.session.step(self.tamper(frame)):
                self.strides.append(stride)
            self.session.watch.hear(command)
            self.responder.propose(self.parameters)

    def walk_until(self, *states, seconds=150):
        self.walk(seconds, lambda: self.tick % 20 == 0 and self.state.state in states)
        assert self.state.state in states, self.state.detail
