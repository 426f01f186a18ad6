"""The vendors' layers beneath the real SDK: Dephy's C library, the I2C bus and MSCL."""

import math
import sys
import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest

COUNTS_PER_RAD = 16384 / (2 * math.pi) * 41.5
# The SDK's documentation: gains of 1000 are 397 N m/rad and 3.18 N m s/rad at the output.
NM_PER_GAIN = 0.397
IMPEDANCE_CONTROLLER = 3
NEWTONS_PER_COUNT = 2.0


class Actpack:
    """A joint between two stops, as the functions of Dephy's library."""

    def __init__(self, angle_deg, stops_deg, wiring):
        self.angle_rad, self.stops_rad = math.radians(angle_deg), np.radians(stops_deg)
        self.wiring, self.velocity_radps, self.case_c = wiring, 0.0, 30
        self.stiffness, self.target_rad, self.current_ma = 0.0, None, 0
        self.held = self.closed = self.failing_reads = self.failing_writes = False
        self.controllers, self.springs, self.gain_threads = set(), [], []

    def move(self):
        before = self.angle_rad
        if self.target_rad is not None and self.stiffness and not self.held:
            self.angle_rad = float(np.clip((before + self.target_rad) / 2, *self.stops_rad))
        self.velocity_radps = (self.angle_rad - before) * 100

    def counts(self, angle_rad):
        return round(123_456 + self.wiring * angle_rad * COUNTS_PER_RAD)

    def read(self, _id, state):
        state = state._obj
        state.mot_ang, state.temperature = self.counts(self.angle_rad), self.case_c
        state.mot_vel = round(self.wiring * math.degrees(self.velocity_radps) * 41.5)
        state.mot_cur = self.current_ma
        return int(self.failing_reads)

    def fxSetGains(self, _id, kp, ki, kd, k, b, ff):
        if self.failing_writes:
            return 1
        self.gain_threads.append(threading.current_thread())
        self.stiffness = k * NM_PER_GAIN
        self.springs.append((self.stiffness, self.target_rad))
        return 0

    def fxSendMotorCommand(self, _id, controller, counts):
        if self.failing_writes:
            return 1
        self.controllers.add(getattr(controller, "value", controller))
        self.target_rad = self.wiring * (counts - 123_456) / COUNTS_PER_RAD
        self.springs.append((self.stiffness, self.target_rad))
        return 0

    def fxClose(self, _id):
        self.closed = True
        return 0

    def fxOpen(self, *_):
        return 7

    def fxIsOpen(self, _id):
        return _id == 7 and not self.closed

    fxIsStreaming = fxIsOpen

    def fxStartStreaming(self, *_):
        return 0


class Bench:
    """A leg on a bench, whose sensors read as the test sets them."""

    def __init__(self, knee_wiring=1):
        self.knee = Actpack(35, (0, 120), knee_wiring)
        self.ankle = Actpack(10, (-30, 30), 1)
        self.load_n, self.bus_is_up, self.imus_are_up = 0.0, True, True

    def tick(self, leg):
        for joint in (self.knee, self.ankle):
            joint.move()
        reading = leg.read()
        self.settle(leg)
        return reading

    def settle(self, leg):
        """Waits until each joint's thread has sent what it was given, or has failed to."""
        give_up_s = time.monotonic() + 30
        while any(j._sent != j._wanted and not j._write_error for j in leg._joints):
            assert time.monotonic() < give_up_s
            time.sleep(0.0001)

    def start_homing(self, leg):
        for _ in range(100):
            self.tick(leg)
        leg.home()

    def home(self, leg):
        self.start_homing(leg)
        while leg.why_not_ready() == "the leg is homing":
            self.tick(leg)
        for _ in range(20):
            self.tick(leg)

    def read_i2c_block_data(self, *_):
        if not self.bus_is_up:
            raise OSError("remote I/O error")
        # Compression reads negative, and the amplifier is 20 counts off zero.
        counts = [2048, 2048, 2068 - round(self.load_n / NEWTONS_PER_COUNT), 2048, 2048, 2048]
        return [*bytes.fromhex("".join(f"{count:03x}" for count in counts)), 0]

    def close(self):
        pass


class InertialNode:
    def __init__(self, bench):
        self.bench, self.fields = bench, []

    def getDataRateBase(self, _):
        return 500

    def setActiveChannelFields(self, _, fields):
        self.fields = fields

    def enableDataStream(self, _):
        pass

    def setToIdle(self):
        pass

    def getDataPackets(self, timeout, maxPackets):
        assert (timeout, maxPackets) == (0, 0)
        streamed = {
            "rate": ("estAngularRate", (0.01, 0.02, 0.03)),
            "linear": ("estLinearAccel", (0.0, 0.0, 0.0)),
            "compensated": ("estCompensatedAccel", (0.0, 0.0, -9.81)),
        }
        points = [
            SimpleNamespace(channelName=lambda n=name + axis: n, as_float=lambda v=value: v)
            for name, values in (streamed[field] for field in self.fields if field in streamed)
            for axis, value in zip("XYZ", values, strict=True)
        ]
        return [SimpleNamespace(data=lambda: points)] if self.bench.imus_are_up else []


def fake_mscl(bench):
    return SimpleNamespace(
        Connection=SimpleNamespace(Serial=lambda *_: None),
        InertialNode=lambda _: InertialNode(bench),
        MipChannels=list,
        MipChannel=lambda field, _: field,
        SampleRate=SimpleNamespace(Hertz=int),
        MipTypes=SimpleNamespace(
            CLASS_ESTFILTER="filter",
            CH_FIELD_ESTFILTER_ESTIMATED_ORIENT_EULER="euler",
            CH_FIELD_ESTFILTER_ESTIMATED_ANGULAR_RATE="rate",
            CH_FIELD_ESTFILTER_ESTIMATED_LINEAR_ACCEL="linear",
            CH_FIELD_ESTFILTER_COMPENSATED_ACCEL="compensated",
            CH_FIELD_ESTFILTER_GPS_TIMESTAMP="time",
        ),
    )


@contextmanager
def wired(bench, folder, **settings):
    """Inside this, the SDK finds `bench`. Nothing is downloaded, and no port is opened."""
    reason = "the SDK needs numpy 1, so it has its own environment: make test-osl"
    device = pytest.importorskip("flexsea.device", reason=reason)
    from opensourceleg.actuators import dephy
    from opensourceleg.sensors import loadcell
    from semantic_version import Version

    from gaitloop.legs.osl import joint

    # The SDK turns counts into mV/V: 5 V over 4095 counts, through a gain of 125, at 5 V.
    matrix = np.eye(6) * NEWTONS_PER_COUNT * 4095 * 125 / 1000
    np.savetxt(folder / "cell.csv", matrix, delimiter=",")
    ports = ("knee", "ankle", "thigh_imu", "shank_imu", "foot_imu")
    values = {f"{name}_port": folder / name for name in ports}
    values |= {"load_cell_matrix": folder / "cell.csv", **settings}
    fields = dict.fromkeys(("mot_ang", "mot_vel", "mot_cur", "temperature", "status_ex"), "c_int")
    joints = iter((bench.knee, bench.ankle))
    no_waiting = SimpleNamespace(sleep=lambda _: None)
    with pytest.MonkeyPatch.context() as patch:
        for name, value in values.items():
            patch.setenv(f"GAITLOOP_OSL_{name.upper()}", str(value))
        patch.setattr("tempfile.tempdir", str(folder))
        patch.setattr(sys, "tracebacklimit", 1000, raising=False)
        patch.setattr(device.fxc, "dephyPath", folder / "dephy")
        patch.setattr(device, "validate_given_firmware_version", lambda text, *_: Version(text))
        patch.setattr(device, "get_c_library", lambda *_: (next(joints), "fake"))
        patch.setattr(device, "get_device_spec", lambda *_: fields)
        patch.setattr(device, "set_read_functions", lambda library, *_: library)
        patch.setattr(device.Device, "name", "actpack")
        patch.setattr(device.Device, "side", "")
        patch.setattr(device, "sleep", lambda _: None)
        patch.setattr(loadcell, "SMBus", lambda _: bench)
        for module in (dephy, loadcell, joint):
            patch.setattr(module, "time", no_waiting)
        patch.setattr(joint, "FLUSH_S", 30)  # A busy machine may starve the writing thread.
        patch.setitem(sys.modules, "mscl", fake_mscl(bench))
        yield
