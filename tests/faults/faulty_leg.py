"""The simulated leg, failing on request. It plugs in as a lab's own leg would."""

import json
import math
import os
from dataclasses import asdict
from pathlib import Path

from gaitloop.legs.base import LegError
from gaitloop.legs.simulated.belt import parse_profile
from gaitloop.legs.simulated.leg import SimulatedLeg

REPOSITORY = Path(__file__).parents[2]


def install(folder):
    """The environment in which `--source faulty` is this leg, directed through `folder`."""
    package = folder / "plugins/faulty-1.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Name: faulty\nVersion: 1\n")
    (package / "entry_points.txt").write_text(f"[gaitloop.legs]\nfaulty = {__name__}:FaultyLeg\n")
    order(folder)
    return {"PYTHONPATH": f"{package.parent}{os.pathsep}{REPOSITORY}", "FAULTS_DIR": str(folder)}


def order(folder, **fault):
    (folder / "draft").write_text(json.dumps(fault))
    (folder / "draft").replace(folder / "fault.json")


def left_in_force(folder):
    return json.loads((folder / "closed.json").read_text())


class FaultyLeg(SimulatedLeg):
    def __init__(self, wearer):
        super().__init__(wearer, parse_profile("0.9:3600"))
        self._folder = Path(os.environ["FAULTS_DIR"])
        self.bears_a_person = "FAULTS_AS_REAL" in os.environ

    def read(self):
        reading, fault = super().read(), json.loads((self._folder / "fault.json").read_text())
        if "raises" in fault:
            raise {"device": LegError, "bug": RuntimeError}[fault["raises"]]("as ordered")
        for channel, factor in fault.get("scale", {}).items():
            reading.sample[channel] *= math.nan if factor is None else factor
        reading.temperatures_c = fault.get("temperatures_c", {})
        return reading

    def apply(self, impedance):
        super().apply(impedance)
        self._applied = impedance

    def close(self):
        (self._folder / "closed.json").write_text(json.dumps(asdict(self._applied)))
