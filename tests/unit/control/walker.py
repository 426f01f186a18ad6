"""A simulated wearer whose controller can be taken away."""

from gaitloop.control.controller import LegController
from gaitloop.control.fallback import Fallback
from gaitloop.control.impedance import Phase
from gaitloop.control.limits import Limiter
from gaitloop.legs.simulated.leg import SimulatedLeg
from gaitloop.profile import Wearer


class Walker:
    def __init__(self, wearer_id, speed_mps):
        self.leg = SimulatedLeg(Wearer(id=wearer_id))
        self.controller = LegController("sim", self.leg.wearer)
        self.fallback, self.limiter = Fallback("sim", self.leg.wearer), Limiter("sim")
        self.speed_mps = speed_mps
        while not self.controller.in_step:
            self.tick()
        self.leg.drive_belt(speed_mps)
        self.leg.set_armed(True)

    def tick(self, controlled=True, without=()):
        reading = self.leg.read()
        sample = {name: value for name, value in reading.sample.items() if name not in without}
        safe = self.fallback.step(sample)
        command = self.controller.step(sample, reading.speed_ref_mps)
        if not (controlled and self.controller.in_step):
            command = safe
        elif self.fallback.needs_support(sample, command, self.controller.phase):
            command = self.fallback.support
        self.leg.apply(self.limiter.step(command, sample))
        return reading

    def walk_into(self, phase):
        while self.tick().speed_ref_mps < self.speed_mps:
            pass
        for awaited in (Phase.SWING_EXTENSION, Phase.STANCE_FLEXION, Phase.SWING_FLEXION, phase):
            assert any(self.tick() and self.controller.phase == awaited for _ in range(600))

    def lapse(self, ticks):
        for _ in range(ticks):
            self.tick(controlled=False)
        if ticks > 3:
            self.controller.rejoin()

    def latch(self, without=()):
        """Gives the last reading before the leg is armed again."""
        self.leg.set_armed(False)
        last = [self.tick(controlled=False, without=without) for _ in range(600)][-1]
        self.leg.set_armed(True)
        return last
