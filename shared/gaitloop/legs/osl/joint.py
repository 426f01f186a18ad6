"""One Dephy actuator. It enters impedance mode once and never leaves: that would cut the motor."""

import math
import threading
import time
from pathlib import Path

from opensourceleg.actuators.base import CONTROL_MODES
from opensourceleg.actuators.dephy import DephyActuator

from gaitloop.channels import RATE_HZ, TICK_S
from gaitloop.control.impedance import Impedance
from gaitloop.legs.base import LegError

GEAR_RATIO = 41.5
STREAM_HZ = 500
FIRST_DATA_S = 0.2
FLUSH_S = 0.2


class Joint:
    """Angles are at the output, flexion positive, from where the joint was when it was opened.

    Sending gains sleeps for 5 ms or more, so a thread of its own sends the newest impedance.
    """

    def __init__(self, name: str, port: Path, sign: int, firmware: str) -> None:
        self.name, self._sign = name, sign
        self._actuator = DephyActuator(
            tag=name,
            firmware_version=firmware,
            port=str(port),
            gear_ratio=GEAR_RATIO,
            frequency=RATE_HZ,  # The rate of `update`, by which its thermal model keeps time.
            stop_motor_on_disconnect=False,
        )
        # Not `start`: it may end the process, and it enters voltage mode, whose exit cuts the
        # motor under a wearer who is standing through a restart.
        self._actuator.open()
        self._actuator.start_streaming(STREAM_HZ)
        time.sleep(FIRST_DATA_S)
        self._actuator.update()
        self._actuator.set_control_mode(CONTROL_MODES.IMPEDANCE)
        self._actuator.set_impedance_cc_pidf_gains()
        self._start_rad = self._actuator.output_position

        self._wanted: Impedance | None = None
        self._sent: Impedance | None = None
        self._gains: tuple[float, float] | None = None
        self._write_error: Exception | None = None
        self._closing = False
        self._wake = threading.Event()
        self._writer = threading.Thread(target=self._write, name=name, daemon=True)
        self._writer.start()

    def read(self) -> tuple[float, float]:
        """The angle and the velocity."""
        try:
            self._actuator.update()
        except Exception as error:
            raise LegError(f"reading the {self.name} failed: {error!r}") from error
        angle_rad = self._actuator.output_position - self._start_rad
        return self._sign * angle_rad, self._sign * self._actuator.output_velocity

    @property
    def torque_nm(self) -> float:
        """The motor's, at the last reading."""
        return float(self._sign * self._actuator.output_torque)

    def temperatures_c(self) -> dict[str, float]:
        return {
            f"{self.name}_winding": self._actuator.winding_temperature,
            f"{self.name}_case": self._actuator.case_temperature,
        }

    def command(self, impedance: Impedance) -> None:
        self._wanted = impedance
        self._wake.set()

    def check_writes(self) -> None:
        if error := self._write_error:
            raise LegError(f"commanding the {self.name} failed: {error!r}") from error

    def close(self) -> None:
        """The last impedance is sent first, and stays in force."""
        self._closing = True
        self._wake.set()
        self._writer.join(FLUSH_S)
        self._actuator.close()

    def _write(self) -> None:
        closing = False
        while not closing:
            self._wake.wait(TICK_S if self._write_error else None)
            self._wake.clear()
            closing, wanted = self._closing, self._wanted
            if wanted is None or wanted == self._sent:
                continue
            try:
                self._send(wanted)
                self._sent, self._write_error = wanted, None
            except Exception as error:
                self._sent, self._gains, self._write_error = None, None, error

    def _send(self, law: Impedance) -> None:
        # Rounded down, or every change of speed would resend them.
        gains = math.floor(law.stiffness_nm_per_rad * 2) / 2, law.damping_nms_per_rad // 0.02 * 0.02
        # Between the two messages the softer spring holds, never the stiffer one on the other's
        # equilibrium.
        if self._gains and gains[0] < self._gains[0]:
            self._send_gains(gains)
        self._actuator.set_output_position(self._start_rad + self._sign * law.equilibrium_rad)
        self._send_gains(gains)

    def _send_gains(self, gains: tuple[float, float]) -> None:
        if gains != self._gains:
            self._actuator.set_output_impedance(*gains)
            self._gains = gains
