import numpy as np
import pytest
from typer.testing import CliRunner

from gaitloop.channels import CHANNELS, LOAD, acc_channels, gyr_channels
from gaitloop.cli.main import build_app
from gaitloop.control.impedance import Impedance, LegImpedance
from gaitloop.errors import InputError
from gaitloop.legs.simulated.belt import STAIRCASE, Belt, Stage, parse_profile
from gaitloop.legs.simulated.benchmark import BenchmarkWalk
from gaitloop.legs.simulated.body import NOMINAL_BODY, benchmark_body
from gaitloop.legs.simulated.closed_loop import simulate_walk
from gaitloop.legs.simulated.cohort import cohort_wearers
from gaitloop.legs.simulated.leg import SimulatedLeg
from gaitloop.profile import Wearer
from gaitloop.recordings.read import read_cohort, read_recording
from gaitloop.speed.labeller import label_recording

SHORT = (Stage(0.3, 5), Stage(0.9, 4))


@pytest.fixture(scope="module")
def staircase():
    return simulate_walk(Wearer(id="unseen"))


def test_a_wearer_walks_the_staircase_from_standing_to_a_stop(staircase):
    speeds = staircase.recording.speed_ref_mps
    assert (staircase.falls, staircase.buckles) == (0, 0)
    assert speeds[0] == speeds[-1] == 0
    for speed_mps in (0.3, 0.5, 0.7, 0.9, 0.8, 0.6, 0.4):
        assert np.sum(speeds == speed_mps) == pytest.approx(2000, abs=3)


def test_every_channel_moves_in_walking_and_the_leg_bears_about_half_the_weight(staircase):
    values = staircase.recording.select(CHANNELS)
    assert (values[1000:-1000].std(0) > 1.5 * values[:100].std(0)).all()
    load = staircase.recording.select([LOAD]).mean() / (staircase.wearer.mass_kg * 9.81)
    assert 0.4 < load < 0.6


def test_the_foot_imu_integrates_to_the_belts_speed(staircase):
    recording = staircase.recording
    belt = recording.time_s, recording.speed_ref_mps
    errors = [
        stride.speed_mps - np.interp((stride.start_s + stride.end_s) / 2, *belt)
        for _, stride in label_recording(recording, "imu")
    ]
    assert len(errors) > 70
    assert abs(np.mean(errors)) < 0.02


@pytest.mark.parametrize("error_mps", [-0.2, 0.2, None])
def test_wrong_or_fixed_assistance_drops_nobody(error_mps):
    def assistance(reading):
        return error_mps and reading.speed_ref_mps + error_mps, 0.0

    for wearer in cohort_wearers(3, seed=7):
        walk = simulate_walk(wearer, SHORT, assistance=assistance)
        assert (walk.falls, walk.buckles) == (0, 0)


def test_it_is_the_commands_that_keep_the_wearer_up():
    leg = SimulatedLeg(Wearer(id="ana"), SHORT)
    leg.set_armed(True)
    while leg.read():
        leg.apply(LegImpedance(Impedance(5, 0.5, 0.5), Impedance(300, 5, 0)))
    assert leg.outcome()["buckles"] + leg.outcome()["falls"] > 0


def test_unarmed_the_wearer_stands_still_under_gravity():
    leg = SimulatedLeg(Wearer(id="ana"))
    last = [leg.read() for _ in range(400)][-1]
    assert last.speed_ref_mps == 0
    assert np.linalg.norm([last.sample[n] for n in acc_channels("foot")]) == pytest.approx(
        9.81, abs=0.3
    )
    assert np.linalg.norm([last.sample[n] for n in gyr_channels("thigh")]) < 0.05


def test_mujoco_spends_no_time_on_profiling_itself():
    timers = SimulatedLeg(Wearer(id="ana")).plant.data.timer
    assert timers.number.any() and not timers.duration.any()


def test_an_id_is_a_person_and_a_profile_sets_their_size():
    ana, again, ben = (SimulatedLeg(Wearer(id=name)) for name in ("ana", "ana", "ben"))
    assert ana.read() == again.read() != ben.read()
    ben.fit(Wearer(id="ana", mass_kg=88, height_m=1.9))
    assert (ben.body.mass_kg, ben.body.height_m, ben.body.cadence) == (88, 1.9, ana.body.cadence)


def test_a_left_leg_is_the_mirror_of_a_right_one():
    right, left = (
        simulate_walk(Wearer(id="ana", side=side), SHORT[:1]).recording
        for side in ("right", "left")
    )
    for name, sign in (
        ("shank_gyr_y_radps", 1),
        ("shank_gyr_z_radps", -1),
        ("foot_acc_y_mps2", -1),
    ):
        assert sign * np.corrcoef(right.select([name]).T, left.select([name]).T)[0, 1] > 0.5


def test_a_repeating_profile_stops_and_starts_again():
    belt = Belt((Stage(0.3, 1),), repeat=True)
    moving = np.array([belt.step(running=True) > 0 for _ in range(1400)])
    assert np.sum(np.diff(moving)) == 4
    assert not belt.finished


def test_profiles_are_read_as_people_type_them():
    assert parse_profile(" 0.5:20, 1.1 : 30,") == ((0.5, 20), (1.1, 30))
    assert parse_profile("demo") == (*STAIRCASE, (1.1, 60))


@pytest.mark.parametrize(
    "text", ["", "stairs", "0,5:20", "2:10", "0.1:10", "nan:5", "1:0", "1:inf"]
)
def test_a_profile_that_cannot_be_walked_is_refused(text):
    with pytest.raises(InputError, match="belt"):
        parse_profile(text)


@pytest.mark.parametrize(
    ("walker", "slope_deg"), [("five-segment", 0), ("five-segment", 5), ("knee-ankle", 0)]
)
def test_benchmark_wearers_pass_through_each_phase_once_a_stride(walker, slope_deg):
    for seed in range(5):
        walk = BenchmarkWalk(walker, benchmark_body(seed), seed, slope_deg=slope_deg)
        for stride in [walk.stride(walk.nominal_knee) for _ in range(8)][3:]:
            assert list(dict.fromkeys(stride.phases)) == [2, 3, 0, 1]
            assert not (stride.fell or stride.buckled)


def test_the_nominal_five_segment_knee_is_near_the_normative_one():
    walk = BenchmarkWalk("five-segment", NOMINAL_BODY, 0, noise=0)
    stride = [walk.stride(walk.nominal_knee) for _ in range(10)][-1]
    knee_deg, phases = np.degrees(stride.knee_rad), np.array(stride.phases)
    peaks = [extreme(knee_deg[phases == i]) for i, extreme in enumerate((max, min, max, min))]
    assert peaks == pytest.approx([17, 2.4, 58.3, 2.3], abs=1.5)


def test_simulate_writes_a_cohort_and_keeps_what_another_profile_wrote(tmp_path):
    for profile in ("0.5:2", "0.4:2"):
        flags = ["--wearers", "2", "--seed", "3", "--profile", profile, "--workers", "1"]
        result = CliRunner().invoke(build_app(), ["simulate", "--out", str(tmp_path), *flags])
        assert "2 of 2 wearers walked with no fall or buckle" in result.output
    cohort = read_cohort(tmp_path)
    assert list(cohort) == ["sim-3-00", "sim-3-01"]
    fastest = {read_recording(path).speed_ref_mps.max() for path in cohort["sim-3-01"].values()}
    assert fastest == {0.4, 0.5}
