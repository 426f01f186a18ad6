import math
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gaitloop.channels import CHANNELS, CONTROL_CHANNELS, LOAD
from gaitloop.control.guard import Guard
from gaitloop.control.impedance import Impedance, LegImpedance, Phase
from gaitloop.control.limits import LIMITS
from gaitloop.errors import InputError
from gaitloop.legs.base import LegError
from gaitloop.legs.simulated.leg import SimulatedLeg
from gaitloop.messages.learning import StrideLabel
from gaitloop.messages.leg import BeltSpeed, ImpedanceCommand, SpeedEstimate
from gaitloop.profile import Wearer
from tests.unit.safety.bench import Bench


@pytest.mark.parametrize("speed_mps", [0.4, 0.9, 1.3])
def test_the_fallback_takes_over_on_the_third_silent_tick_anywhere_in_a_stride(speed_mps):
    bench = Bench(f"{speed_mps}:600").walking(1500)
    for attempt, (phase, ticks_into) in enumerate(product(Phase, (0, 6, 12, 30))):
        while bench.tick().phase == phase:
            pass
        while bench.tick().phase != phase:
            assert bench.guard.armed
        bench.run(ticks_into)
        bench.controllers.clear()
        # A frame tells of the tick before it.
        assert [frame.fallback for frame in bench.run(4)] == [False, False, False, True]
        bench.run(80)
        bench.start_controller(f"b{attempt:02}")
        assert not bench.run(400)[-1].fallback
    assert bench.guard.armed
    assert bench.upright()


def test_a_controller_that_stays_away_latches_the_leg_and_the_wearer_halts():
    bench = Bench().walking()
    bench.controllers.clear()
    last = bench.run(1000)[-1]
    assert (last.armed, last.speed_ref_mps) == (False, 0)
    assert "no controller" in last.fault
    bench.start_controller("b")
    assert all(frame.fallback for frame in bench.run(300))
    bench.steward.arm()
    assert bench.run(1000)[-1].speed_ref_mps == 0.9
    assert bench.upright()


def test_a_new_controller_takes_over_at_a_heel_strike_with_no_fallback_tick():
    bench = Bench().walking()
    bench.start_controller("b")
    frames = bench.run(500)
    first = next(index for index, frame in enumerate(frames) if frame.controller_id == "b")
    assert (frames[first - 1].phase, frames[first].phase) == (Phase.SWING_EXTENSION, Phase(0))
    assert {frame.controller_id for frame in frames[first:]} == {"b"}
    assert bench.guard.counts["fallback_ticks"] == bench.guard.counts["missed_ticks"] == 0


@pytest.mark.parametrize("change", [{"tick": 3}, {"tick": 10**9}, {"wearer_id": "other"}])
def test_a_late_or_misaddressed_command_is_never_applied(change):
    bench = Bench().walking()
    bench.tamper = lambda command: command.model_copy(update=change)
    assert bench.run(4)[-1].fallback


def test_a_limp_knee_commanded_under_weight_gets_stance_support():
    bench = Bench().walking()
    limp = Impedance(5, 0.1, math.radians(60))

    def swing_regardless(command):
        impedance = LegImpedance(limp, command.impedance.ankle)
        stance = command.phase == Phase.STANCE_EXTENSION
        return command.model_copy(update={"impedance": impedance}) if stance else command

    bench.tamper = swing_regardless
    bench.run(500)
    assert bench.guard.counts["supported_ticks"] > 50
    assert bench.upright()


@pytest.mark.parametrize("channel", [*CONTROL_CHANNELS, "shank_gyr_y_radps"])
@pytest.mark.parametrize("failure", ["nan", "frozen", "saturated", "missing"])
def test_a_failed_channel_latches_by_name_and_the_wearer_stays_up(channel, failure):
    bench = Bench().walking(900)
    for _ in range(4):
        stuck = {"nan": math.nan, "saturated": 1e4}.get(failure, bench.tick().sample[channel])

        def spoil(reading, stuck=stuck):
            reading.sample[channel] = stuck
            if failure == "missing":
                del reading.sample[channel]

        bench.spoil = spoil
        assert channel in bench.run(500)[-1].fault
        if failure != "frozen":
            with pytest.raises(InputError, match=channel):
                bench.steward.arm()
        bench.spoil = lambda reading: None
        bench.walking(923)
    assert bench.upright()


def test_single_bad_samples_on_every_channel_are_ridden_out():
    bench = Bench().walking()

    def spoil(reading):
        if (tick := round(reading.time_s * 100)) % 7 == 0:
            reading.sample[CHANNELS[tick // 7 % len(CHANNELS)]] = math.nan

    bench.spoil = spoil
    assert not any(frame.fallback for frame in bench.run(1000))
    assert bench.upright()


def test_a_device_error_latches_and_the_fallback_is_still_written(monkeypatch):
    bench = Bench().walking()

    def fail():
        raise LegError("the knee's link is down")

    written = []
    monkeypatch.setattr(bench.leg, "read", fail)
    monkeypatch.setattr(bench.leg, "apply", written.append)
    assert "the knee's link is down" in bench.run(20)[-1].fault
    assert len(written) == 20
    assert written[-1] == bench.guard.last_impedance()


def test_a_motor_is_derated_while_warm_and_latched_before_it_would_be_cut():
    bench = Bench().walking()
    bench.spoil = lambda reading: reading.temperatures_c.update(ankle_winding=95)
    assert bench.run(500)[-1].armed
    bench.spoil = lambda reading: reading.temperatures_c.update(ankle_winding=106)
    last = bench.run(500)[-1]
    assert "thermal" in last.fault
    assert last.applied.knee.stiffness_nm_per_rad > 100
    assert bench.upright()


@pytest.mark.parametrize(
    ("factors", "words"),
    [
        ({LOAD: -1}, "flip the load's sign"),
        ({"knee_angle_rad": -1, "knee_velocity_radps": -1}, "flip the knee's sign"),
        ({f"foot_gyr_{axis}_radps": 57.3 for axis in "xyz"}, "deg/s"),
    ],
)
def test_a_miswired_leg_refuses_to_arm_and_says_why(factors, words):
    bench = Bench()
    bench.spoil = lambda reading: reading.sample.update(
        {name: reading.sample[name] * factor for name, factor in factors.items()}
    )
    with pytest.raises(InputError, match=words):
        bench.walking()


def test_arming_needs_the_wearers_mass():
    with pytest.raises(InputError, match="mass is unknown"):
        Guard("osl", Wearer(id="new"), CHANNELS).arm()


def test_a_stale_estimate_is_not_used_and_the_true_speed_is_not_seen():
    bench = Bench("1.2:600", assist="estimate").walking()
    controller, commands = bench.controllers["a"], []
    bench.tamper = lambda command: commands.append(command) or command
    nominal_mps = bench.tick() and commands[-1].assist_speed_mps
    controller.hear(
        SpeedEstimate(wearer_id="bench", tick=bench.guard.tick, time_s=0, speed_mps=1.3)
    )
    bench.run(100)
    assert [command.estimate_mps for command in commands[1:]] == [1.3] * 20 + [None] * 80
    assert commands[20].assist_speed_mps > commands[-1].assist_speed_mps == nominal_mps


def test_the_estimate_may_drive_only_once_it_has_tracked_the_belt():
    bench = Bench(assist="fixed").walking()
    with pytest.raises(InputError, match="not been scored"):
        bench.steward.set_assist("estimate")
    bench.tamper = lambda command: command.model_copy(update={"estimate_mps": 1.05})
    bench.run(3000)
    with pytest.raises(InputError, match=r"errs by 0\.15"):
        bench.steward.set_assist("estimate")
    bench.tamper = lambda command: command.model_copy(update={"estimate_mps": 0.93})
    bench.run(3000)
    bench.steward.set_assist("estimate")
    assert bench.tick().assist == "estimate"


def test_on_a_real_leg_a_chosen_estimate_waits_until_it_agrees_with_the_strides(monkeypatch):
    monkeypatch.setattr(SimulatedLeg, "bears_a_person", True)
    bench = Bench(assist="estimate").walking()
    bench.spoil = lambda reading: setattr(reading, "speed_ref_mps", None)
    bench.tamper = lambda command: command.model_copy(update={"estimate_mps": 0.9})
    for label_mps, assist in (
        (1.05, "fixed"),
        (0.92, "estimate"),
        (1.05, "estimate"),
        (1.2, "fixed"),
        (0.9, "estimate"),
    ):
        for _ in range(32):
            label = StrideLabel(start_s=0, end_s=1, speed_mps=label_mps, speed_sd_mps=0.02)
            bench.steward.hear_speed(label)
            last = bench.run(100)[-1]
        assert last.assist == assist
    bench.steward.stop("to change wearers")
    with pytest.raises(InputError, match="come to rest"):
        bench.steward.fit(Wearer(id="next"))
    bench.run(600)
    bench.steward.fit(Wearer(id="next"))
    assert bench.tick().assist == "fixed"


def test_the_last_impedance_is_within_the_limits_for_a_heavy_wearer_in_mid_swing():
    guard = Guard("osl", Wearer(id="w", mass_kg=130, height_m=2), CONTROL_CHANNELS)
    guard.begin({"knee_angle_rad": 1.1, "knee_velocity_radps": 0.0}, {})
    knee, limits = guard.last_impedance().knee, LIMITS["osl"].knee
    assert knee.damping_nms_per_rad <= limits.damping_nms_per_rad
    assert knee.torque_nm(1.1, 0) == pytest.approx(-limits.torque_nm)


def test_a_told_belt_speed_lasts_one_second():
    bench = Bench().walking()
    bench.steward.hear_speed(BeltSpeed(speed_mps=0.55))
    assert [frame.speed_ref_mps for frame in bench.run(102)] == [0.55] * 100 + [0.9] * 2


anything = st.floats() | st.floats(-3, 3) | st.floats(0, 2000)
laws = st.builds(Impedance, anything, anything, anything)
ticks = st.tuples(
    st.dictionaries(st.sampled_from(CONTROL_CHANNELS), anything),
    st.none() | st.builds(LegImpedance, laws, laws),
    st.sampled_from(Phase),
    st.floats(),
)


@settings(max_examples=150)
@given(st.sampled_from(sorted(LIMITS)), st.lists(ticks, min_size=1, max_size=15))
def test_under_any_input_what_is_applied_is_within_the_limits(hardware, inputs):
    guard = Guard(hardware, Wearer(id="w", mass_kg=80), CONTROL_CHANNELS)
    for sample, impedance, phase, temperature_c in inputs:
        good = guard.begin(sample, {"knee_winding": temperature_c})
        guard.armed = True
        guard.hear(
            ImpedanceCommand.model_construct(
                boot_id="a", wearer_id="w", tick=guard.tick, impedance=impedance, phase=phase
            )
        )
        applied = guard.settle()
        for joint in ("knee", "ankle"):
            law, limits = getattr(applied, joint), getattr(LIMITS[hardware], joint)
            assert 0 <= law.stiffness_nm_per_rad <= limits.stiffness_nm_per_rad + 1e-9
            assert 0 <= law.damping_nms_per_rad <= limits.damping_nms_per_rad + 1e-9
            assert limits.lowest_rad - 1e-9 <= law.equilibrium_rad <= limits.highest_rad + 1e-9
            state = good.get(f"{joint}_angle_rad", 9), good.get(f"{joint}_velocity_radps", 99)
            if abs(state[0]) < 2 and abs(state[1]) < 20:
                assert abs(law.torque_nm(*state)) <= limits.torque_nm + 1e-6
