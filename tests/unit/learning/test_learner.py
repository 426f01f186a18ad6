from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from gaitloop.errors import InputError
from gaitloop.learning.jobs import Job, Plan, Result
from gaitloop.learning.learner import Learner
from gaitloop.learning.memory import Controls, Memory
from gaitloop.learning.methods.base import Adaptation, Update
from gaitloop.learning.methods.conventional import Conventional
from gaitloop.learning.methods.sp_dynamic import DynamicLambda
from tests.unit.learning import kit
from tests.unit.learning.kit import says, speed_said, stride, walk_round, whole_round
from tests.unit.learning.test_metrics import CALIBRATION


class ManyRates(Adaptation):
    def plans(self, experience, trainers):
        rates = range(1, trainers + 1)
        return [Plan(strides=experience.bins.training, learning_rate=rate) for rate in rates]


def test_a_round_begins_every_third_stride_at_the_papers_rate():
    learner, begun = kit.learner(), []
    for _ in range(9):
        learner.add_stride(stride(0.8))
        begun.append([job.plan.learning_rate for job in learner.begin_round(trainers=4)][:1])
        learner.end_round()
    assert begun == [[], [], [1e-4]] * 3


def test_a_candidate_is_accepted_only_if_validation_improves():
    learner = kit.learner(says=0.5)
    better = whole_round(learner, 0.8, candidate_says=0.7)
    worse = whole_round(learner, 0.8, candidate_says=1.0)
    assert (better.accepted, worse.accepted) == (True, False)
    assert (better.validation_before_mps, better.validation_after_mps) == approx((0.3, 0.1))
    assert (learner.version, speed_said(learner.model)) == (1, 0.7)


def test_the_best_of_several_candidates_wins():
    learner = kit.learner(adaptation=ManyRates())
    for job, speed in zip(walk_round(learner, 0.8, 3), (0.6, 0.79, 0.9), strict=False):
        learner.take(job, says(speed))
    report = learner.end_round()
    assert (speed_said(learner.model), report.learning_rate, report.candidates) == (0.79, 2, 3)


def test_a_round_reports_its_metrics_against_the_pretrained_reference():
    learner = kit.learner(says=0.5)
    whole_round(learner, 0.8, candidate_says=0.7)
    for speed in (0.9, 0.9, 0.9):
        learner.add_stride(stride(speed))
    candidate, reference = learner.begin_round()
    assert speed_said(reference.model) == 0.5
    assert [each.speed_mps for each in reference.plan.strides] == [0.9, 0.9]
    learner.take(candidate, says(0.92))
    learner.take(reference, says(0.6))
    report = learner.end_round()
    assert (report.ae, report.fm, report.fwt) == approx((0.07, 0.12 - 0.1, 0.02 - 0.3), abs=1e-6)
    assert report.rwie == approx((0.6 * 0.3 + 0.2) / 2)


def test_pretraining_is_a_task_whose_forgetting_counts_however_long_the_walk():
    seeds = tuple(stride(speed) for speed in (0.4, 0.5, 0.5, 0.5, 0.5))
    model = kit.constant_model(0.5, seed_strides=seeds)
    learner = Learner.begin(model, Controls(method="conventional"), Conventional(replay=64))
    assert whole_round(learner, 0.8, candidate_says=0.8).fm == approx(0.4 - 0.1)
    for _ in range(60):
        report = whole_round(learner, 0.8, candidate_says=0.8)
    assert report.fm == approx((0.4 - 0.1) / 16, abs=1e-6)
    assert seeds[0] not in learner.memory.lessons.coreset.strides


def test_no_held_out_stride_is_ever_trained_on_or_replayed():
    learner, trained, held_out = kit.learner(adaptation=Conventional(replay=64)), set(), set()
    for speed in np.random.default_rng(0).choice([0.4, 0.5, 0.6], 40):
        for job in walk_round(learner, speed):
            trained |= {*job.plan.strides, *job.plan.replay}
        held_out |= set(learner.round.validation)
        learner.end_round()
    assert len(held_out) > 20
    assert not trained & held_out


def test_a_late_or_repeated_result_changes_nothing():
    learner = kit.learner()
    late = walk_round(learner, 0.8)[0]
    learner.end_round()
    job = walk_round(learner, 0.8)[0]
    learner.take(late, says(0.8))
    learner.take(job, says(0.7))
    learner.take(job, says(0.8))
    learner.end_round()
    learner.take(job, says(0.8))
    assert (learner.end_round(), learner.version, speed_said(learner.model)) == (None, 1, 0.7)


@pytest.mark.parametrize(
    "change",
    [
        lambda learner: learner.roll_back(0),
        lambda learner: learner.control(frozen=True),
        lambda learner: learner.control(method="none"),
        lambda learner: learner.restart(kit.constant_model(0.5)),
    ],
)
def test_the_operator_overrules_a_round_in_training(change):
    learner = kit.learner()
    job = walk_round(learner, 0.8)[0]
    change(learner)
    learner.take(job, says(0.8))
    assert (learner.end_round(), speed_said(learner.model)) == (None, 0.5)


@pytest.mark.parametrize(
    "damage",
    [
        {"head.bias": np.array([np.nan], np.float32)},
        {"head.weight": np.zeros((2, 10), np.float32)},
        {
            "skip.bias": np.full(10, 3e38, np.float32),
            "head.weight": np.full((1, 10), 3e38, np.float32),
        },
    ],
)
def test_unusable_weights_are_refused_and_the_model_stays(damage):
    learner = kit.learner()
    job = walk_round(learner, 0.8)[0]
    with pytest.raises(InputError):
        learner.take(job, Result(weights=kit.constant_weights(0.8) | damage))
    assert (learner.end_round(), learner.version) == (None, 0)


def test_nothing_is_kept_from_a_frozen_speed():
    learner = kit.learner(frozen_speeds_mps=(0.3, 0.4))
    for speed in (0.27, 0.44, 0.46):
        learner.add_stride(stride(speed))
    state = learner.state("imu")
    assert (state.bins, state.coreset_strides) == ({"0.5": 1}, 1)


def test_a_speed_that_nobody_walks_at_cannot_be_frozen():
    learner = kit.learner()
    with pytest.raises(InputError, match="frozen_speeds_mps"):
        learner.control(frozen_speeds_mps=(1e308,))
    assert walk_round(learner, 0.8)


def test_rolling_back_twice_goes_back_twice_under_rising_numbers():
    learner = kit.learner(says=0.5)
    for speed in (0.6, 0.7):
        whole_round(learner, 0.8, speed)
    seen = []
    for _ in range(2):
        learner.roll_back()
        seen.append((learner.version, speed_said(learner.model)))
    assert seen == [(3, 0.6), (4, 0.5)]
    with pytest.raises(InputError, match="no earlier model"):
        learner.roll_back()


def test_a_rollback_undoes_a_round_together_with_its_touch_up():
    class TouchesUp(Conventional):
        def after_round(self, outcome, experience):
            return Update(kit.constant_model(speed_said(experience.model) + 0.01), "recentred")

    learner = kit.learner(says=0.5, adaptation=TouchesUp())
    for speed in (0.6, 0.7):
        whole_round(learner, 0.8, speed)
    learner.roll_back()
    assert speed_said(learner.model) == 0.61


def test_a_restart_empties_the_bins_and_can_be_undone():
    learner = kit.learner()
    whole_round(learner, 0.8, 0.7)
    learner.restart(kit.constant_model(0.3))
    assert (learner.state("imu").bins, speed_said(learner.model)) == ({}, 0.3)
    learner.roll_back()
    assert speed_said(learner.model) == 0.7


def test_the_coreset_starts_from_the_seed_strides_and_the_file_keeps_them():
    seeds = (stride(0.3), stride(1.1))
    learner = Learner.begin(
        kit.constant_model(0.5, seed_strides=seeds), Controls(method="sp"), Conventional(replay=9)
    )
    assert set(seeds) <= set(walk_round(learner, 0.8)[0].plan.replay)
    assert learner.memory.model_for_file().seed_strides == seeds


def test_what_is_stored_stops_growing_and_the_first_model_stays():
    learner, sizes = kit.learner(says=0.0), []
    for number in range(1, 201):
        whole_round(learner, 0.8, number / 1000)
        if number % 100 == 0:
            sizes.append(len(learner.memory.to_bytes()))
    assert sizes[1] == approx(sizes[0], rel=0.03)
    with pytest.raises(InputError, match="choose from 0, 137-200"):
        learner.roll_back(5)
    learner.roll_back(0)
    assert speed_said(learner.model) == 0


def test_a_stored_learner_goes_on_as_if_it_had_never_stopped():
    kept = kit.learner("sp-dynamic")
    for speed in (0.6, 0.7, 0.8):
        whole_round(kept, speed, speed)
    restored = Learner(Memory.from_bytes(kept.memory.to_bytes()))
    assert whole_round(restored, 0.9, 0.8) == whole_round(kept, 0.9, 0.8)
    assert restored.memory.to_bytes() == kept.memory.to_bytes()


def test_a_job_travels_whole_and_damage_is_noticed():
    content = walk_round(kit.learner(), 0.8)[0].to_bytes()
    assert [each.speed_mps for each in Job.from_bytes(content).plan.strides] == [0.8, 0.8]
    with pytest.raises(ValueError, match="damaged"):
        Job.from_bytes(content.replace(b"shank_acc_x", b"shank_acc_X"))


def test_sp_steers_by_the_calibration_in_the_model():
    model = kit.constant_model(0.5, calibration=CALIBRATION.model_dump(mode="json"))
    learner = Learner.begin(model, Controls(method="sp"))
    first = whole_round(learner, 0.6, 0.6)
    whole_round(learner, 0.8, 1.5, reference_says=0.8)
    plan = walk_round(learner, 0.8)[0].plan
    # Rejected, so FM is 0 and FWT 0.2: the largest step, plus (0.004 / 0.005) / 16.
    assert plan.learning_rate == approx(first.learning_rate * 1.55)
    with pytest.raises(InputError, match="calibration"):
        Learner.begin(replace(model, calibration={"goals": {}}), Controls(method="sp"))


def test_dynamic_lambda_follows_eq_21_until_the_operator_sets_it():
    learner = kit.learner("sp-dynamic", adaptation=DynamicLambda(weights=(-0.1, 0.3, -0.05)))
    learner.hear_estimate(0.5, 0.7)
    whole_round(learner, 0.8, 0.8)  # L = 0, N = 0.2, E = 0.3
    whole_round(learner, 0.4, 0.8)  # L = 0.5, N = 0, E = 0.4
    assert learner.state("imu").balance_lambda == approx(0.6 * 1.045 * 0.93)
    learner.control(balance_lambda=0.2)
    assert learner.state("imu").balance_lambda == 0.2
