"""The default method must never make the leg worse: a simulated wearer, the shipped model."""

import functools
from dataclasses import replace
from itertools import cycle, islice

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from gaitloop.learning.adapt import adapt, walk
from gaitloop.learning.finetune import train
from gaitloop.learning.learner import Learner
from gaitloop.learning.memory import Controls, Memory
from gaitloop.learning.scoring import score
from gaitloop.learning.screening import Screen
from gaitloop.legs.simulated.belt import parse_profile
from gaitloop.legs.simulated.closed_loop import simulate_walk
from gaitloop.profile import Wearer
from gaitloop.speed.labeller import label_recording
from gaitloop.speed.model import SHIPPED_MODEL, SpeedModel
from tests.unit.learning import kit

MODEL = SpeedModel.load(SHIPPED_MODEL)
VARIED = "0.5:16,0.8:16,1.1:16"


@functools.cache
def recording(profile=VARIED, seed=0):
    return simulate_walk(Wearer(id="unseen"), parse_profile(profile), seed=seed).recording


@functools.cache
def labelled(profile=VARIED):
    return label_recording(recording(profile), "imu", MODEL.channels)


@functools.cache
def clean_walk():
    return adapt(recording(), MODEL)


def a_copy_of(learner):
    return Learner(Memory.from_bytes(learner.memory.to_bytes()))


def error(walked, adapted, where=None):
    scored = score(adapted.time_s, adapted.speed_mps, walked.time_s, walked.speed_ref_mps)
    return scored.error_mps(where and where(scored))


def frozen_error(model, where=None):
    return error(recording(seed=1), adapt(recording(seed=1), model, "none"), where)


def teach(learner, strides):
    for stride in strides:
        learner.add_stride(stride)
        for job in learner.begin_round():
            learner.take(job, train(job))
        learner.end_round()


def test_what_was_learned_is_in_the_model_file():
    head = MODEL.weights["head.bias"] + np.float32(0.25)
    wrong = replace(MODEL, weights={**MODEL.weights, "head.bias": head})
    stored = SpeedModel.from_bytes(adapt(recording(), wrong).model.to_bytes())
    assert frozen_error(wrong) > 0.15
    assert frozen_error(stored) < 0.04


def test_the_reference_speed_is_never_read():
    blind = adapt(replace(recording(), speed_ref_mps=None), MODEL)
    np.testing.assert_array_equal(blind.speed_mps, clean_walk().speed_mps)


@pytest.mark.parametrize("signs", [(1,), (1, -1)])
def test_a_fifth_of_labels_wrong_by_0_3_raises_the_error_by_under_a_quarter(signs):
    rng, strides = np.random.default_rng(0), list(labelled())
    for index in rng.choice(len(strides), round(len(strides) / 5), replace=False):
        known_s, stride = strides[index]
        wrong_mps = stride.speed_mps + 0.3 * int(rng.choice(signs))
        strides[index] = known_s, replace(stride, speed_mps=wrong_mps)
    misled = walk(recording(), Learner.begin(MODEL, Controls()), strides)
    assert error(recording(), misled) < 1.25 * error(recording(), clean_walk())
    assert frozen_error(misled.model) < 1.25 * frozen_error(clean_walk().model)


def test_imus_donned_again_20_degrees_off_in_mid_walk_cost_nothing_five_strides_later():
    values, turn = recording().values.copy(), Rotation.from_rotvec([12, 16, 0], degrees=True)
    later = recording().time_s > 25
    values[later, :18] = turn.apply(values[later, :18].reshape(-1, 3)).reshape(-1, 18)
    moved = adapt(replace(recording(), values=values), MODEL)
    errors = [
        error(recording(), each, lambda scored: (scored.time_s > 31) & (scored.time_s < 43))
        for each in (moved, clean_walk())
    ]
    assert errors[0] < errors[1] + 0.005


def test_30_minutes_at_one_speed_raise_the_error_at_others_by_under_a_tenth():
    learner = a_copy_of(clean_walk().learner)
    steady = [stride for _, stride in labelled("0.8:90")[4:-2]]
    stride_s = np.mean([stride.end_s - stride.start_s for stride in steady])
    teach(learner, islice(cycle(steady), round(30 * 60 / stride_s)))

    def other_speeds(scored):
        return (scored.reference_mps >= 0.3) & (abs(scored.reference_mps - 0.8) > 0.15)

    before, after = (frozen_error(m, other_speeds) for m in (clean_walk().model, learner.model))
    assert learner.memory.rounds > clean_walk().learner.memory.rounds + 20
    assert after < 1.1 * before


def test_a_stream_of_nonsense_rolls_the_model_back_and_learning_resumes_after_it():
    learner, rng = a_copy_of(clean_walk().learner), np.random.default_rng(0)
    strides = [stride for _, stride in labelled()]
    last_good = learner.version
    good_models = [model.to_bytes() for model in learner.memory.versions.kept.values()]
    teach(learner, [replace(s, speed_mps=rng.uniform(0.2, 1.5)) for s in strides[:30]])
    assert learner.version > last_good
    assert "rolled back" in learner.memory.versions.reason
    assert learner.model.to_bytes() in good_models
    assert not learner.add_stride(replace(strides[0], speed_mps=2.0)).fuse
    assert [learner.add_stride(stride).fuse for stride in strides[10:16]][-1]


def test_a_wearer_who_stops_reads_zero():
    assert clean_walk().speed_mps[-1] < 0.02
    assert clean_walk().speed_mps[0] < 0.02


def test_most_estimates_are_within_two_of_their_standard_deviations():
    adapted, walked = clean_walk(), recording()
    errors = abs(adapted.speed_mps - np.interp(adapted.time_s, walked.time_s, walked.speed_ref_mps))
    assert np.mean(errors < 2 * adapted.speed_sd_mps) > 0.9
    assert np.median(adapted.speed_sd_mps) < 0.05


def test_a_lone_wrong_label_is_doubted_but_a_lasting_change_is_followed():
    screen = Screen()
    misses = [0, 0.3, 0, 0, 0.3, 0.32, 0.28, 0.3, 0.31]
    believed = [screen.believes(miss, 0.02, 0.04) for miss in misses]
    assert believed == [True, False, True, True, False, False, False, True, True]


def test_each_trainer_gets_a_different_candidate():
    learner = Learner.begin(
        replace(kit.constant_model(0.5), seed_strides=(kit.stride(1),)), Controls()
    )
    *plans, _reference = (job.plan for job in kit.walk_round(learner, 0.5, trainers=4))
    assert len({(plan.learning_rate, len(plan.replay)) for plan in plans}) == 4
