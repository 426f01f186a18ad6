"""The sensor's and the controller's logic around the walker, in one process with no clock."""

from gaitloop.control.responder import Responder
from gaitloop.legs.simulated.belt import parse_profile
from gaitloop.legs.simulated.leg import SimulatedLeg
from gaitloop.legs.steward import Steward
from gaitloop.profile import Wearer


class Bench:
    def __init__(self, profile="0.9:600", wearer="bench", assist="reference"):
        self.leg = SimulatedLeg(Wearer(id=wearer), parse_profile(profile))
        self.steward = Steward(self.leg, "sim", assist)
        self.guard = self.steward.guard
        self.controllers = {}
        self.spoil = lambda reading: None
        self.tamper = lambda command: command
        self.start_controller("a")

    def start_controller(self, boot_id):
        self.controllers[boot_id] = Responder(self.steward.info())

    def tick(self):
        reading = self.steward.read()
        self.spoil(reading)
        frame = self.steward.frame(reading)
        for boot_id, controller in self.controllers.items():
            command = controller.respond(frame)
            command.boot_id, command.wearer_id = boot_id, self.leg.wearer.id
            self.steward.hear(self.tamper(command))
        self.steward.actuate()
        return frame

    def run(self, ticks):
        return [self.tick() for _ in range(ticks)]

    def walking(self, ticks=1000):
        self.run(150)
        self.steward.arm()
        self.run(ticks)
        return self

    def upright(self):
        return self.leg.outcome() == {"falls": 0, "buckles": 0}
