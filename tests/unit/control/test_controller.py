import math
import subprocess
import sys
from dataclasses import astuple

import pytest

from gaitloop.channels import LOAD
from gaitloop.control.controller import LegController
from gaitloop.control.impedance import LegOffsets, Offset, Phase
from gaitloop.control.limits import LIMITS
from gaitloop.control.schedule import scheduled_impedance
from gaitloop.errors import InputError
from gaitloop.profile import Wearer

WEARER = Wearer(id="ana", mass_kg=75, height_m=1.75)
STIFFER = LegOffsets(knee=(Offset(log_stiffness=math.log(1.5)),) * 4)


def sample(load, knee_radps=0.0):
    return {LOAD: load * 75 * 9.81, "knee_angle_rad": 0.5, "knee_velocity_radps": knee_radps}


def hold(controller, ticks, load, knee_radps=0.0, speed=(1.0, 0.0)):
    return [controller.step(sample(load, knee_radps), *speed) for _ in range(ticks)][-1]


@pytest.fixture
def controller():
    """Just after a heel strike, at 1 m/s."""
    controller = LegController("sim", WEARER)
    hold(controller, 20, load=0, knee_radps=-2)
    hold(controller, 1, load=0.5, knee_radps=1)
    return controller


@pytest.mark.parametrize(
    ("speed_mps", "factor"), [(0.5, 1), (1.0, 1.211), (9, 1.3798), (-1, 0.9156)]
)
def test_equation_3_scales_push_off_and_swing_extension_once_from_a_clamped_speed(
    speed_mps, factor
):
    legs = [scheduled_impedance("osl", WEARER, phase, speed_mps) for phase in Phase]
    assert [leg.ankle.stiffness_nm_per_rad for leg in legs[:2]] == pytest.approx(
        [180, 180 * factor]
    )
    assert [leg.knee.stiffness_nm_per_rad for leg in legs[2:]] == pytest.approx([39.7, 36 * factor])


def test_gains_are_interpolated_and_only_stance_grows_with_the_wearer():
    large = Wearer(id="ben", mass_kg=100, height_m=2.1)  # 1.6 times the nominal mass x height.
    knees = [scheduled_impedance("sim", large, phase, 1.125).knee for phase in Phase]
    assert astuple(knees[0]) == pytest.approx((475 * 1.6, 2 * 1.6, math.radians(13)))
    assert knees[2].stiffness_nm_per_rad == pytest.approx(26)


def test_the_real_legs_limits_are_within_its_declared_maxima():
    for limits in (LIMITS["osl"].knee, LIMITS["osl"].ankle):
        assert limits.stiffness_nm_per_rad <= 397
        assert limits.damping_nms_per_rad <= 3.18
        assert limits.torque_nm <= 145


def test_a_restarted_controller_takes_over_at_the_right_speed_and_with_its_offsets():
    controller = LegController("sim", WEARER)
    controller.propose(STIFFER)
    hold(controller, 20, load=0, knee_radps=-2)
    assert not controller.in_step
    knee = hold(controller, 1, load=0.5).knee
    scheduled = scheduled_impedance("sim", WEARER, Phase.STANCE_FLEXION, 1.0).knee
    assert controller.in_step
    assert knee.stiffness_nm_per_rad == pytest.approx(1.5 * scheduled.stiffness_nm_per_rad)


def test_a_proposal_waits_for_swing_onset(controller):
    controller.propose(STIFFER)
    hold(controller, 50, load=1, knee_radps=-0.5)
    assert controller.offsets == LegOffsets()
    hold(controller, 1, load=0)
    assert (controller.phase, controller.offsets) == (Phase.SWING_FLEXION, STIFFER)


def test_a_proposal_applies_at_once_when_standing(controller):
    hold(controller, 310, load=0.5)
    controller.propose(STIFFER)
    hold(controller, 1, load=0.5)
    assert controller.offsets == STIFFER


@pytest.mark.parametrize("bad", [Offset(1.01), Offset(0, math.nan), Offset(0, 0, -math.inf)])
def test_a_proposal_out_of_bounds_is_refused_whole(controller, bad):
    with pytest.raises(InputError, match=r"knee's .* in swing extension is out of range"):
        controller.propose(LegOffsets(knee=(*STIFFER.knee[:3], bad)))
    assert controller.pending is None


@pytest.mark.parametrize("speed", [(None, 0.0), (1.4, 1.0), (math.nan, 0.0)])
def test_a_stale_or_doubtful_speed_eases_toward_nominal(controller, speed):
    hold(controller, 20, load=1, speed=speed)
    assert controller.assist_speed_mps == pytest.approx(0.9)  # At 0.5 m/s^2.
    hold(controller, 100, load=1, speed=speed)
    assert controller.assist_speed_mps == pytest.approx(0.5)


def test_a_sample_without_its_load_holds_the_phase(controller):
    before = hold(controller, 1, load=0.5)
    assert controller.step({}, 1.0) == before


def test_control_needs_no_numerical_library():
    code = "import sys, gaitloop.control.guard; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
