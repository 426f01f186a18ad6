"""The Open Source Leg, as a Leg."""

import math
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gaitloop.channels import ENCODERS, GRAVITY_MPS2, LOAD_CELL, RATE_HZ, imu_channels
from gaitloop.control.impedance import LegImpedance
from gaitloop.control.schedule import SCHEDULES, clamp
from gaitloop.errors import InputError
from gaitloop.legs.base import Leg, LegError, Reading
from gaitloop.legs.osl.homing import TIME_OUT_TICKS, Homing
from gaitloop.legs.osl.settings import PREFIX, load_settings
from gaitloop.profile import Wearer

if TYPE_CHECKING:
    from gaitloop.legs.osl.joint import Joint

HOMING_LOAD = 0.15
"""In body weights: with more on it, the leg is not hanging free."""
ZEROING_TICKS = HANGING_TICKS = RATE_HZ
MOST_STRETCH_RAD = math.radians(25)
STANDING = SCHEDULES["osl"].standing(1.0)
NO_MASS = "the wearer's mass is not known: enter it in their profile"
NOT_HOMED = "the leg is not homed: let it hang free, and home it"


def why_no_sdk() -> str | None:
    if find_spec("opensourceleg") is None or find_spec("flexsea") is None:
        return "the real leg needs its SDK: pip install '.[osl]', in an environment of its own"
    if int(np.__version__.partition(".")[0]) >= 2:
        return "the SDK misreads the load cell on numpy 2: pip install 'numpy<2'"
    return None


class OpenSourceLeg(Leg):
    """Until it is homed its angles mean nothing, so it holds its pose whatever is applied."""

    bears_a_person = True
    hardware = "osl"

    def __init__(self, wearer: Wearer) -> None:
        self.wearer = wearer
        self._settings = load_settings()
        if problem := why_no_sdk():
            raise InputError(problem)
        with ExitStack() as devices:
            self._open(devices)
            self._devices = devices.pop_all()
        imus = (name for segment in self._imus for name in imu_channels(segment))
        self.channels = (*imus, *LOAD_CELL, *ENCODERS)

        self._raw_rad = [0.0, 0.0]
        self._zeros_rad = [0.0, 0.0]
        self._ever_homed = False
        self._hanging_ticks = 0
        self._load_n = math.nan
        self._unhomed: str | None = NOT_HOMED
        self._homings: list[Homing] = []
        self._homing_ticks = 0
        self._unloaded: list[NDArray[np.float64]] = []
        self._opened_s, self._tick = time.monotonic(), -1

    def _open(self, devices: ExitStack) -> None:
        from opensourceleg.logging import Logger

        from gaitloop.legs.osl.joint import Joint
        from gaitloop.legs.osl.sensors import Imu, LoadCell

        settings = self._settings
        Logger(log_path=tempfile.gettempdir())  # Or the SDK logs into the working directory.
        self._joints: list[Joint] = []
        for name in ("knee", "ankle"):
            port, sign = getattr(settings, f"{name}_port"), getattr(settings, f"{name}_sign")
            with _opening(f"the {name} at {port}"):
                joint = Joint(name, port, sign, settings.firmware)
            self._joints.append(joint)
            devices.callback(_let_go, joint)
            # At once: a process that died may have left the knee swinging under its wearer.
            # With the torque that it gives now, or a loaded joint would sag at every restart.
            stretch_rad = joint.torque_nm / getattr(STANDING, name).stiffness_nm_per_rad
            _hold(joint, clamp(stretch_rad, -MOST_STRETCH_RAD, MOST_STRETCH_RAD))
        with _opening(f"the load cell on I2C bus {settings.i2c_bus}"):
            self._load_cell = LoadCell(settings)
        devices.callback(_let_go, self._load_cell)
        self._imus: dict[str, Imu] = {}
        for segment, port in settings.imu_ports.items():
            with _opening(f"the {segment} IMU at {port}"):
                self._imus[segment] = Imu(segment, port)
            devices.callback(_let_go, self._imus[segment])

    def read(self) -> Reading:
        try:
            self._raw_rad, velocities = map(
                list, zip(*[j.read() for j in self._joints], strict=True)
            )
        except LegError as error:
            if self._homings:
                self._give_up_homing(str(error))
            raise
        loads = self._load_cell.read()
        self._load_n = float(loads[2])
        hanging = not (math.isnan(self._load_n) or self._is_loaded())
        self._hanging_ticks = self._hanging_ticks + 1 if hanging else 0
        if self._homings:
            self._step_homing(loads)
        imus = (value for imu in self._imus.values() for value in imu.read())
        angles = (raw - zero for raw, zero in zip(self._raw_rad, self._zeros_rad, strict=True))
        values = (*imus, *loads.tolist(), *angles, *velocities)
        # Whole ticks, so that jitter is no gap, but a stall is.
        self._tick = max(self._tick + 1, int((time.monotonic() - self._opened_s) * RATE_HZ))
        return Reading(
            self._tick / RATE_HZ,
            dict(zip(self.channels, values, strict=True)),
            temperatures_c=self._joints[0].temperatures_c() | self._joints[1].temperatures_c(),
        )

    def apply(self, impedance: LegImpedance) -> None:
        if not self._unhomed:
            self._command(impedance)
        for joint in self._joints:
            joint.check_writes()

    def why_not_ready(self) -> str | None:
        return NO_MASS if self.wearer.mass_kg is None else self._unhomed

    def home(self) -> None:
        if self.wearer.mass_kg is None:
            raise InputError(NO_MASS)
        if self._homings:
            raise InputError("the leg is already homing")
        if math.isnan(self._load_n):
            raise InputError("the load cell gives no value: check its cable, then home the leg")
        if self._is_loaded():
            zero_n = self._load_n + self._load_cell.zero[2]
            raise InputError(
                f"the leg bears {self._load_n:.0f} N: let it hang free, or if it already does, "
                f"restart with {PREFIX}LOAD_ZERO_N={zero_n:.0f}"
            )
        if self._hanging_ticks < HANGING_TICKS:  # Or it could be in mid-swing.
            raise InputError("let the leg hang free for a second, then home it")
        ankle_stop_rad = math.radians(self._settings.ankle_stop_deg)
        self._homings = [
            Homing(self._raw_rad[0], 0.0, STANDING.knee.equilibrium_rad),
            Homing(self._raw_rad[1], ankle_stop_rad, STANDING.ankle.equilibrium_rad),
        ]
        self._unhomed, self._homing_ticks, self._unloaded = "the leg is homing", 0, []

    def interrupt(self) -> None:
        if self._homings:
            self._give_up_homing("the leg was stopped")

    def close(self) -> None:
        self.interrupt()
        self._devices.close()

    def _command(self, impedance: LegImpedance) -> None:
        laws = (impedance.knee, impedance.ankle)
        for joint, law, zero_rad in zip(self._joints, laws, self._zeros_rad, strict=True):
            joint.command(replace(law, equilibrium_rad=law.equilibrium_rad + zero_rad))

    def _is_loaded(self) -> bool:
        return abs(self._load_n) > HOMING_LOAD * GRAVITY_MPS2 * (self.wearer.mass_kg or 0)

    def _step_homing(self, loads: NDArray[np.float64]) -> None:
        self._homing_ticks += 1
        if not self._hanging_ticks:
            self._give_up_homing("the load cell read weight on the leg, or nothing at all")
            return
        if self._homing_ticks > TIME_OUT_TICKS:
            self._give_up_homing("a joint found no stop")
            return
        for joint, homing, raw_rad in zip(self._joints, self._homings, self._raw_rad, strict=True):
            joint.command(homing.step(raw_rad))
        if all(homing.done for homing in self._homings):
            self._unloaded.append(loads)
        if len(self._unloaded) == ZEROING_TICKS:
            self._load_cell.zero += np.median(self._unloaded, axis=0)
            self._zeros_rad = [homing.zero_rad or 0.0 for homing in self._homings]
            self._homings, self._unhomed, self._ever_homed = [], None, True
            self._command(STANDING)

    def _give_up_homing(self, why: str) -> None:
        self._homings = []
        if self._ever_homed:  # The earlier zeros still hold, and the fallback needs them.
            self._unhomed = None
            self._command(STANDING)
            return
        self._unhomed = f"homing stopped, as {why}: home the leg again"
        for joint, raw_rad in zip(self._joints, self._raw_rad, strict=True):
            _hold(joint, raw_rad)


def _hold(joint: "Joint", raw_rad: float) -> None:
    joint.command(replace(getattr(STANDING, joint.name), equilibrium_rad=raw_rad))


@contextmanager
def _opening(what: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:  # The SDK exits where it cannot reach an IMU.
        raise InputError(f"cannot open {what} ({error!r}): run `gaitloop doctor`") from error


def _let_go(device: Any) -> None:
    # One device's failure must not keep the others from their last command.
    with suppress(Exception):
        device.close()
