"""Live tuning, closed-loop on the simulated leg."""

import math
from dataclasses import replace

import numpy as np
import pytest

from gaitloop.channels import CHANNELS, imu_channels
from gaitloop.control.impedance import LegOffsets, Offset, Phase
from gaitloop.control.offsets import knee_share
from gaitloop.errors import InputError
from gaitloop.messages.actions import EditImpedance, Tune, UndoImpedance
from gaitloop.messages.tuning import Parameters
from gaitloop.tuning import shipped
from gaitloop.tuning.session import TuningSession
from gaitloop.tuning.targets import LiveTarget, curve_peaks_deg
from gaitloop.tuning.tuner import to_offsets
from tests.unit.tuning.live_rig import LiveRig

START, PAUSE, RESUME, REVERT = (Tune(do=do) for do in ("start", "pause", "resume", "revert"))
STIFFER = EditImpedance(joint="ankle", phase=Phase.STANCE_EXTENSION, offset=Offset(0.1))


def recent_peaks_deg(rig):
    return np.degrees(np.mean([stride.peaks_rad for stride in rig.strides[-5:]], axis=0))


def curve_target(scale):
    normative = shipped.speed_targets()
    return LiveTarget(normative, scale * normative.curve_rad)


def mid_tuning(**options):
    """A new setting has just been proposed, and not yet walked on."""
    rig = LiveRig(**options)
    rig.walk(60, lambda: rig.parameters.offsets != LegOffsets())
    assert rig.state.state == "tuning"
    return rig


def test_the_demo_leaves_the_staircase_alone_and_converges_in_its_steady_minute():
    rig = LiveRig("demo")
    rig.walk(160)
    assert (rig.state.state, rig.parameters.version) == ("idle", 0)
    rig.walk_until("converged", seconds=65)
    assert recent_peaks_deg(rig) == pytest.approx([17, 2.4, 58.3, 2.3], abs=1.5)
    assert rig.leg.outcome() == {"falls": 0, "buckles": 0}

    tuned = rig.parameters
    rig.session.carry_out(REVERT)
    assert rig.parameters.offsets == LegOffsets()
    rig.session.carry_out(UndoImpedance())
    assert (rig.parameters.offsets, rig.parameters.version) == (tuned.offsets, tuned.version + 2)


def test_a_leg_that_bears_a_person_waits_for_the_operator_and_then_steps_short():
    rig = LiveRig(bears_a_person=True)
    rig.walk(15)
    assert rig.strides[-1].steady
    assert (rig.state.state, rig.parameters.version) == ("idle", 0)
    rig.session.carry_out(START)
    rig.walk(10, lambda: rig.parameters.offsets != LegOffsets())
    assert 0 < np.abs(rig.session.ledger.knee_setting(1.1)).max() <= 0.12 + 1e-9

    restarted = LiveRig(stored=rig.parameters, bears_a_person=True)
    restarted.walk(15)
    assert (restarted.state.state, restarted.parameters) == ("paused", rig.parameters)
    restarted.session.carry_out(REVERT)
    assert restarted.parameters.offsets == LegOffsets()


@pytest.mark.parametrize(
    ("profile", "tamper", "why"),
    [
        ("1.4:1", lambda frame: frame, "pace is changing"),
        ("1.1:60", lambda frame: frame.model_copy(update={"fallback": True}), "not driving"),
        ("1.1:60", lambda frame: frame.model_copy(update={"armed": False}), "not driving"),
        ("1.1:60", lambda frame: frame.model_copy(update={"assist": "estimate"}), "no speed"),
    ],
)
def test_it_learns_only_from_steady_controlled_strides(profile, tamper, why):
    rig = LiveRig(profile)
    rig.tamper = tamper
    rig.session.carry_out(START)
    rig.walk(13)
    assert why in rig.state.detail
    assert (rig.state.updates, rig.parameters.offsets) == (0, LegOffsets())
    assert rig.strides and not any(stride.steady for stride in rig.strides)


def test_it_never_reads_the_belts_speed():
    rigs = LiveRig(), LiveRig()
    rigs[1].tamper = lambda frame: frame.model_copy(update={"speed_ref_mps": 0.3})
    for rig in rigs:
        rig.walk(20)
    assert rigs[0].parameters.version > 1
    assert rigs[0].parameters == rigs[1].parameters


def test_a_stride_with_lost_frames_is_not_reported():
    rig = LiveRig()
    rig.tamper = lambda frame: frame.model_copy(update={"tick": frame.tick + frame.tick // 80})
    rig.walk(12)
    assert rig.strides == []


def test_pausing_withdraws_an_untried_setting_and_resuming_goes_on():
    rig = mid_tuning()
    rig.session.carry_out(PAUSE)
    rig.walk(5)
    assert (rig.state.state, rig.parameters.offsets) == ("paused", LegOffsets())
    rig.session.carry_out(RESUME)
    rig.walk_until("converged")


def test_stopping_the_leg_pauses_tuning():
    rig = mid_tuning()
    rig.frame_fields["armed"] = False
    rig.walk(0.1)
    assert (rig.state.state, rig.parameters.offsets) == ("paused", LegOffsets())


def test_an_unsafe_swing_is_answered_before_the_next_one():
    rig = mid_tuning()
    trying = rig.parameters.version

    def kick_high(frame):
        if (frame.parameters_version, frame.phase) != (trying, Phase.SWING_FLEXION):
            return frame
        return frame.model_copy(update={"sample": frame.sample | {"knee_angle_rad": 1.4}})

    rig.tamper = kick_high
    rig.walk(5)
    assert sum(stride.peaks_rad[2] == pytest.approx(1.4) for stride in rig.strides) == 1
    assert rig.parameters.version > trying


def test_it_tunes_to_a_given_curve():
    rig = LiveRig(wearer="dev-0", target=curve_target(0.92))
    rig.walk_until("converged")
    assert recent_peaks_deg(rig) == pytest.approx([15.6, 2.2, 53.6, 2.1], abs=1.5)


def test_it_tunes_to_the_intact_knee():
    rig, intact_rad = LiveRig(target=LiveTarget(shipped.speed_targets(), intact=True)), []
    rig.tamper = lambda frame: intact_rad.append(frame.sample["intact_knee_angle_rad"]) or frame
    rig.walk_until("converged", "out-of-reach")
    swing_peak_deg = math.degrees(max(intact_rad[-300:]))
    assert math.degrees(rig.state.target_peaks_rad[2]) == pytest.approx(swing_peak_deg, abs=1)
    assert recent_peaks_deg(rig) == pytest.approx(np.degrees(rig.state.target_peaks_rad), abs=2)


def test_a_target_beyond_the_safety_bounds_changes_nothing_and_is_named():
    rig = LiveRig(target=curve_target(1.3))
    rig.walk_until("out-of-reach")
    assert "swing flexion peak" in rig.state.detail
    assert rig.parameters.offsets == LegOffsets()


def test_a_target_out_of_reach_ends_on_the_best_safe_setting_and_is_named():
    normative = shipped.speed_targets()
    targets = normative.targets.copy()
    targets[:, 2:, 1] += [7, -7]
    rig = LiveRig(target=LiveTarget(replace(normative, targets=targets)))
    rig.walk_until("out-of-reach")
    rig.walk(8)
    assert "swing" in rig.state.detail and "duration" in rig.state.detail
    assert recent_peaks_deg(rig) == pytest.approx(curve_peaks_deg(normative.curve_rad), abs=6)
    assert rig.leg.outcome() == {"falls": 0, "buckles": 0}


def test_a_wearer_who_starts_beyond_a_safety_bound_is_brought_in():
    stiff_swing = (Offset(), Offset(), Offset(), Offset(log_damping=0.4, equilibrium_rad=0.1))
    stored = Parameters(version=1, offsets=LegOffsets(knee=stiff_swing))
    rig = LiveRig(stored=stored, autostart=False)
    rig.walk(14)
    assert recent_peaks_deg(rig)[3] > 2.3 + 6
    rig.session.carry_out(START)
    rig.walk_until("converged")


@pytest.mark.parametrize(("speed_mps", "share"), [(1.1, 1), (0.95, 1), (0.7, 0.5), (0.45, 0)])
def test_a_tuning_fades_away_from_its_own_speed(speed_mps, share):
    assert knee_share(LegOffsets(knee_speed_mps=1.1), speed_mps) == pytest.approx(share)
    assert knee_share(LegOffsets(), speed_mps) == 1


@pytest.mark.parametrize(("tuned_at_mps", "upright"), [(1.1, True), (None, False)])
def test_a_brisk_tuning_does_not_trip_the_wearer_who_starts_off_slowly(tuned_at_mps, upright):
    tuned = [
        [-0.03, 0.34, -0.03],
        [0.22, -1.14, -0.51],
        [-0.14, -0.61, -0.87],
        [-0.04, -0.09, 0.06],
    ]
    low_swing = to_offsets(np.array(tuned))
    stored = Parameters(version=1, offsets=LegOffsets(low_swing, knee_speed_mps=tuned_at_mps))
    rig = LiveRig("0.3:12,0.5:6,0.7:3", "dev-6", autostart=False, stored=stored)
    rig.walk(40)
    assert (rig.leg.outcome() == {"falls": 0, "buckles": 0}) == upright


def test_an_edit_takes_over_from_tuning_and_can_be_undone():
    rig = mid_tuning()
    rig.session.carry_out(STIFFER)
    assert rig.state.state == "paused"
    assert rig.parameters.offsets.ankle[Phase.STANCE_EXTENSION] == Offset(0.1)
    rig.session.carry_out(UndoImpedance())
    assert rig.parameters.offsets == LegOffsets()


def test_a_refused_edit_changes_nothing():
    rig = mid_tuning()
    before = rig.parameters
    with pytest.raises(InputError, match="out of range"):
        rig.session.carry_out(STIFFER.model_copy(update={"offset": Offset(3.0)}))
    assert (rig.state.state, rig.parameters) == ("tuning", before)


def test_a_new_version_outranks_one_that_the_stores_lost():
    rig = LiveRig(autostart=False)
    rig.tamper = lambda frame: frame.model_copy(update={"parameters_version": 41})
    rig.walk(0.1)
    rig.session.carry_out(STIFFER)
    assert rig.parameters.version == 42


@pytest.mark.parametrize(
    ("action", "leg", "why"),
    [
        (UndoImpedance(), {}, "no change"),
        (REVERT, {}, "no tuning"),
        (PAUSE, {}, "not being tuned"),
        (RESUME, {}, "not paused"),
        (START, {"source": "walk.parquet"}, "recording"),
        (START, {"channels": imu_channels("foot")}, "load cell"),
        (START, {"channels": CHANNELS}, "intact_knee"),
    ],
)
def test_what_cannot_be_done_is_refused_with_its_reason(action, leg, why):
    target = LiveTarget(shipped.speed_targets(), intact=True)
    session = TuningSession(LiveRig().info.model_copy(update=leg), Parameters(), target, False)
    with pytest.raises(InputError, match=why):
        session.carry_out(action)
